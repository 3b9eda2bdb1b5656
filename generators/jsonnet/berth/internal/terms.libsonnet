// Turns nodeSelectorTerms into lists of conditions, and back.
local conditions = import 'conditions.libsonnet';
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

local checkFields(object, known, name) =
  util.require(std.isObject(object), name, util.show(object) + ' is not an object') &&
  util.all(std.objectFields(object), function(f) util.require(util.has(known, f), name, 'unknown field ' + util.show(f)));

local checkExpression(c, name) =
  local n = std.length(c.values), shown = '%s %s' % [util.show(c.key), c.operator];
  local require(ok, problem) = util.require(ok, name, problem);
  util.all([''] + c.values, function(value) labels.check(c.key, value, name)) &&
  require(util.has(conditions.operators, c.operator), 'operator %s is not one of In, NotIn, Exists, DoesNotExist, Gt and Lt' % util.show(c.operator)) &&
  if conditions.compares(c) then
    require(n == 1 && (conditions.bound(c) != null || conditions.unknown(c)), '%s needs one whole number, but has %s' % [shown, c.values])
  else if std.endsWith(c.operator, 'In') then require(n > 0, shown + ' needs at least one value')
  else require(n == 0, '%s takes no values, but has %s' % [shown, c.values]);

local checkField(c, name) =
  local require(ok, problem) = util.require(ok, name, problem);
  require(c.key == 'metadata.name', 'field %s cannot be matched; only metadata.name can' % util.show(c.key)) &&
  require(c.operator == 'In' || c.operator == 'NotIn', 'operator %s is not In or NotIn' % util.show(c.operator)) &&
  require(std.length(c.values) == 1 && std.isString(c.values[0]), 'metadata.name needs exactly one string, but has ' + c.values) &&
  require(conditions.unknown(c) || labels.isSubdomain(c.values[0]), util.show(c.values[0]) + ' is not a valid node name');

local lists = [
  { key: 'matchExpressions', field: false, check: checkExpression },
  { key: 'matchFields', field: true, check: checkField },
];

local readTerm(object, path, owner) =
  local name(at) = owner + ': ' + util.dotted(at);
  local condition(list, at) =
    local c = conditions.new(util.text(object, at + ['key']), util.text(object, at + ['operator']), util.list(object, at + ['values']), list.field);
    assert checkFields(util.get(object, at), ['key', 'operator', 'values'], name(at)) && list.check(c, name(at));
    c;
  local all = [condition(list, path + [list.key, i]) for list in lists for i in util.indexes(util.list(object, path + [list.key]))];
  assert checkFields(util.get(object, path), [list.key for list in lists], name(path));
  assert util.require(all != [], name(path), 'the term is empty, and so matches no node');
  assert util.all(all, std.isObject);
  all;

{
  // read returns the valid terms of the NodeSelector at path, or null if there is none.
  read(object, path, owner)::
    local at = path + ['nodeSelectorTerms'];
    local terms = [readTerm(object, at + [i], owner) for i in util.indexes(util.list(object, at))];
    if util.get(object, path) != null then
      assert util.require(terms != [], owner + ': ' + util.dotted(at), 'it needs at least one term');
      assert util.all(terms, std.isArray);
      terms,

  write(terms)::
    local requirement(c) = { key: c.key, operator: c.operator, [if c.values != [] then 'values']: c.values };
    [
      { [list.key]: items for list in lists for items in [[requirement(c) for c in term if c.field == list.field]] if items != [] }
      for term in terms
    ],
}
