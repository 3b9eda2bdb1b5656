// Small tools that old engines lack, and edits by path.
local blanks = std.join('', std.map(std.char, [9, 10, 11, 12, 13, 32, 133, 160]));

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
  // has is for strings and null. "==" is slow where it is written in Jsonnet.
  has(items, x):: std.length(std.filter(function(y) std.primitiveEquals(x, y), items)) > 0,
  contains(s, part):: std.length(std.strReplace(s, part, '')) < std.length(s),
  unique(items, same)::
    std.foldl(function(kept, x) if $.any(kept, function(y) same(x, y)) then kept else kept + [x], items, []),

  trim(s):: if s > '' && ($.contains(blanks, s[0]) || $.contains(blanks, s[std.length(s) - 1])) then std.stripChars(s, blanks) else s,
  show(value)::
    if std.isString(value) then std.escapeStringJson(value)
    else if std.isFunction(value) then 'a function'
    else std.toString(value),
  isEmpty(value):: std.primitiveEquals(value, null) || !std.isNumber(value) && !std.isBoolean(value) && std.length(value) < 1,

  // get follows a path of keys and indexes, and gives null where it ends early.
  // A hidden field is not part of the manifest, so it does not count.
  get(value, path, depth=0)::
    if depth >= std.length(path) then value
    else
      local step = path[depth];
      local present = if std.isNumber(step) then std.isArray(value) && step < std.length(value) else std.isObject(value) && std.objectHas(value, step);
      if present then $.get(value[step], path, depth + 1),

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

  // fixed returns {[key]: value(key)}. Old engines evaluate a field anew at each
  // use, but an item only once.
  fixed(keys, value)::
    local values = std.map(value, keys);
    { [keys[i]]: values[i] for i in $.indexes(keys) },

  // without builds the object anew. Hiding the keys instead would also hide
  // whatever a later mixin puts there.
  without(object, keys)::
    local all = std.filter(function(k) !$.has(keys, k), std.objectFieldsAll(object));
    std.foldl(
      function(kept, k) kept { [k]:: object[k] },
      std.filter(function(k) !std.objectHas(object, k), all),
      $.fixed(std.filter(function(k) std.objectHas(object, k), all), function(k) object[k])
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
