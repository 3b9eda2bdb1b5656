// Small tools that old engines lack, and edits by path.
local blanks = ' \t\n\r\f\u000b\u0085 ';

{
  fail(name, problem):: error 'berth: %s: %s' % [name, problem],

  // require is true, or fails. Jsonnet is lazy, so callers assert it.
  require(ok, name, problem):: ok || $.fail(name, problem),

  // each is true once check, which is true or fails, has seen every index.
  each(items, check):: $.all($.indexes(items), check),

  indexes(items):: std.range(0, std.length(items) - 1),

  any(items, test):: std.length(std.filter(test, items)) > 0,
  all(items, test):: !$.any(items, function(x) !test(x)),
  first(items):: if std.length(items) > 0 then items[0],
  has(items, x):: $.any(items, function(y) y == x),
  unique(items, same=std.equals)::
    std.foldl(function(kept, x) if $.any(kept, function(y) same(x, y)) then kept else kept + [x], items, []),

  trim(s):: std.stripChars(s, blanks),
  show(value)::
    if std.isString(value) then std.escapeStringJson(value)
    else if std.isFunction(value) then 'a function'
    else std.toString(value),
  isEmpty(value):: value == null || value == '' || value == {} || value == [],

  // get follows a path of keys and indexes, and gives null where it ends early.
  // A hidden field is not part of the manifest, so it does not count.
  get(value, path):: std.foldl(
    function(v, step)
      if std.isNumber(step) then (if std.isArray(v) && step < std.length(v) then v[step])
      else if std.isObject(v) && std.objectHas(v, step) then v[step],
    path,
    value
  ),

  local typed(type, empty) = function(value, path)
    local found = $.get(value, path);
    if found == null then empty
    else if std.type(found) == type then found
    else $.fail($.dotted(path), 'must be of type %s, not %s' % [type, std.type(found)]),
  // These are get for a value of one type, which is empty if absent.
  list:: typed('array', []),
  map:: typed('object', {}),
  text:: typed('string', ''),

  dotted(path):: std.lstripChars(std.join('', [if std.isNumber(s) then '[%d]' % s else '.' + s for s in path]), '.'),

  // mixin returns a fragment that replaces the value at path with change(old).
  // The objects on the way keep their hidden fields and their late binding.
  mixin(path, change, depth=0)::
    local key = path[depth];
    { [key]::: descend(if key in super then super[key], path, change, depth + 1) },

  local descend(value, path, change, depth) =
    if depth == std.length(path) then change(value)
    else if std.isNumber(path[depth]) then
      std.mapWithIndex(function(i, item) if i == path[depth] then descend(item, path, change, depth + 1) else item, value)
    else if std.isObject(value) then value + $.mixin(path, change, depth)
    else if $.isEmpty(value) then $.mixin(path, change, depth)
    else $.fail($.dotted(path[:depth]), 'must be of type object, not ' + std.type(value)),

  update(object, path, change):: descend(object, path, change, 0),
  set(object, path, value):: $.update(object, path, function(_) value),

  // without builds the object anew. Hiding the keys instead would also hide
  // whatever a later mixin puts there.
  without(object, keys):: std.foldl(
    function(kept, k) kept { [k]:: object[k] },
    [k for k in std.objectFieldsAll(object) if !std.objectHas(object, k) && !$.has(keys, k)],
    { [k]: object[k] for k in std.objectFields(object) if !$.has(keys, k) }
  ),

  // remove deletes the key or item at path.
  remove(object, path)::
    local last = path[std.length(path) - 1];
    $.update(object, path[:std.length(path) - 1], function(parent)
      if std.isNumber(last) then parent[:last] + parent[last + 1:] else $.without(parent, [last])),

  // expectKind is true if object is of that kind, and otherwise fails.
  expectKind(object, kind, name)::
    local found = if std.isObject(object) then $.get(object, ['kind']) else std.type(object);
    $.require(found == kind, name, 'must be a %s, not %s' % [kind, if found == null then 'an object with no kind' else found]),
}
