// Node selectors, as objects or in the syntax of Che's legacy property.
local json = import 'json.libsonnet';
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

// The "," and "=" in ${POOL:=ide} separate nothing.
local positions(separator, s) =
  local masked = labels.mask(s);
  std.filter(function(i) std.primitiveEquals(masked[i], separator), util.indexes(s));

local pairs(s, name) =
  local cuts = [-1] + positions(',', s) + [std.length(s)];
  local pair(item) =
    local at = util.first(positions('=', item));
    if at == null then util.fail(name, util.show(item) + ' is not of the form key=value')
    else
      local key = util.trim(item[:at]), value = util.trim(item[at + 1:]);
      { key: key, value: value };
  assert util.require(!(std.member('"\'', s[0]) && std.endsWith(s, s[0])), name, 'the quotes around %s are part of the value' % s);
  [pair(item) for i in std.range(1, std.length(cuts) - 1) for item in [util.trim(s[cuts[i - 1] + 1:cuts[i]])] if item != ''];

local parse(s, name) =
  local add(selector, p) =
    if std.objectHas(selector, p.key) && selector[p.key] != p.value then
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
    assert util.all(std.objectFields(selector), function(key) labels.check(key, selector[key], name));
    selector,

  toJSON(selector):: json.object(selector, std.objectFields(selector)),
}
