// Tolerations, as objects or as the JSON text of Che's legacy property.
local json = import 'json.libsonnet';
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

local texts = ['key', 'operator', 'value', 'effect'];
local fields = texts + ['tolerationSeconds'];
local blank = { [f]: '' for f in texts };

local checkField(field, name) =
  util.has(fields, field) ||
  util.fail(name, 'unknown field %s (the fields are key, operator, value, effect and tolerationSeconds)' % util.show(field));

// Che's documentation puts the seconds in quotes.
local seconds(value, name) =
  local text = if std.isString(value) then util.trim(value);
  local n = if text != null then labels.integer(text) else value;
  if value == null || text == '' || text == 'null' then null
  else if !std.isNumber(n) || n != std.floor(n) then util.fail(name, 'tolerationSeconds is %s, which is not a whole number' % util.show(value))
  else if std.abs(n) >= std.pow(2, 53) then util.fail(name, 'tolerationSeconds is %s, which Jsonnet cannot hold exactly' % util.show(value))
  else n;

local fromMembers(members, name) =
  local add(seen, m) =
    assert checkField(m.name, name);
    if m.name in seen && seen[m.name].raw != m.raw
    then util.fail(name, '%s is given twice, as %s and %s' % [util.show(m.name), seen[m.name].raw, m.raw])
    else seen { [m.name]: m };
  local given = std.foldl(add, members, {});
  local number(raw) =
    local digits = std.lstripChars(raw, '-');
    if raw[0] == '+' || digits != '0' && std.startsWith(digits, '0') then util.fail(name, 'broken JSON: %s is not a number' % raw)
    else std.stripChars(raw, '"');
  util.fixed(util.keys(given), function(f) if f == 'tolerationSeconds' then number(given[f].raw) else json.text(given[f], name));

// normal leaves out what is empty, as Kubernetes does.
local normal(t, name) =
  assert util.require(std.isObject(t), name, util.show(t) + ' is not an object');
  assert util.all(util.keys(t), function(f) checkField(f, name));
  local value(f) =
    if f == 'tolerationSeconds' then seconds(t[f], name)
    else if t[f] == null || std.type(t[f]) == 'string' then t[f]
    else util.fail(name, 'the value of "%s" is %s, which is not a string; put it in quotes' % [f, util.show(t[f])]);
  local all = util.fixed(util.keys(t), value);
  { [f]: all[f] for f in util.keys(all) if all[f] != null && all[f] != '' };

// check fails for what the API server would refuse in a pod.
local check(toleration, name) =
  local t = blank + toleration;
  local equal = t.operator == '' || t.operator == 'Equal', exists = t.operator == 'Exists';
  local open(f) = labels.hasPlaceholder(t[f]);
  local require(ok, problem) = util.require(ok, name, problem);
  require(equal || exists || open('operator'), 'operator %s is neither Equal nor Exists' % util.show(t.operator)) &&
  require(util.has(['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute'], t.effect) || open('effect'),
          'effect %s is not NoSchedule, PreferNoSchedule or NoExecute' % util.show(t.effect)) &&
  require(!('tolerationSeconds' in t) || t.effect == 'NoExecute' || open('effect'), 'tolerationSeconds is allowed only with the effect NoExecute') &&
  require(!exists || t.value == '' || open('value'), 'the operator Exists takes no value, but has ' + util.show(t.value)) &&
  require(!equal || t.key != '', 'an empty key is allowed only with the operator Exists') &&
  (t.key == '' || labels.check(t.key, t.value, name));

{
  // read returns the valid tolerations that value gives, or fails in its name.
  read(value, name)::
    local item(i) = '%s: toleration %d' % [name, i + 1];
    local parse(s) =
      if s == '' || s == 'NULL' || s == 'null' then []
      else if s[0] == '{' then util.fail(name, 'the JSON is not an array; even one toleration goes inside [ ]')
      else local lists = json.memberLists(s, name); std.makeArray(std.length(lists), function(i) fromMembers(lists[i], item(i)));
    local given =
      if value == null then []
      else if std.isString(value) then parse(util.trim(value))
      else if std.isArray(value) then value
      else [value];
    local all = std.makeArray(std.length(given), function(i) normal(given[i], item(i)));
    assert util.each(all, function(i) check(all[i], item(i)));
    all,

  // identity is the same text for tolerations that mean the same.
  identity(t)::
    local text(f) = local v = util.get(t, [f]); if !util.isEmpty(v) then std.toString(v) else if f == 'operator' then 'Equal' else '';
    std.toString(std.map(text, fields)),

  toJSON(tolerations):: '[' + std.join(',', [json.object(t, fields) for t in tolerations]) + ']',
}
