// Node selectors, as objects or in the syntax of Che's legacy property.
local json = import 'json.libsonnet';
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

// cut splits s at the first limit separators, or at all for -1. The "," and "=" in ${POOL:=ide} separate nothing.
local cut(s, separator, limit) =
  local unmask(parts, piece) = parts + [std.substr(s, std.length(std.join(separator, parts + [''])), std.length(piece))];
  if util.contains(s, '${')
  then std.foldl(unmask, std.splitLimit(labels.mask(s), separator, limit), [])
  else std.splitLimit(s, separator, limit);

local pairs(s, name) =
  local pair(item) =
    local parts = cut(item, '=', 1);
    if std.length(parts) < 2 then util.fail(name, util.show(item) + ' is not of the form key=value')
    else
      local key = util.trim(parts[0]), value = util.trim(parts[1]);
      { key: key, value: value };
  assert util.require(!(util.contains('"\'', s[0]) && std.endsWith(s, s[0])), name, 'the quotes around %s are part of the value' % s);
  [pair(item) for part in cut(s, ',', -1) for item in [util.trim(part)] if item != ''];

local parse(s, name) =
  local add(selector, p) =
    if p.key in selector && selector[p.key] != p.value then
      util.fail(name, 'key %s has two values, %s and %s, but a node can match only one' % std.map(util.show, [p.key, selector[p.key], p.value]))
    else selector { [p.key]: p.value };
  if s == '' || s == 'NULL' then {}
  else if s[0] == '{' then std.foldl(add, [{ key: m.name, value: json.text(m, name) } for m in json.members(s, name)], {})
  else std.foldl(add, pairs(s, name), {});

{
  // read returns the valid selector that value gives, or fails in its name.
  read(value, name)::
    local selector =
      if value == null then {}
      else if std.isString(value) then parse(util.trim(value), name)
      else if std.isObject(value) then value
      else util.fail(name, 'must be an object of labels or "key=value,key=value", not ' + util.show(value));
    assert util.all(util.keys(selector), function(key) labels.check(key, selector[key], name));
    selector,

  toJSON(selector):: json.object(selector, std.objectFields(selector)),
}
