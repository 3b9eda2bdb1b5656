// Small tools that old engines lack, and edits by path.
//
// Engines write most of std in Jsonnet itself, where a slice, a "%" or a change of
// case costs as much as a hundred native calls. So whatever every call of the
// library runs keeps to natives: type, length, filter, substr, strReplace and the like.
local blanks = std.join('', std.map(std.char, [9, 10, 11, 12, 13, 32, 133, 160]));

// A hidden field is not part of the manifest, so it does not count.
local child(value, step) =
  if value == null then null
  else if std.type(step) == 'string' then (if std.type(value) == 'object' && std.objectHasEx(value, step, false) then value[step])
  else if std.type(value) == 'array' && step < std.length(value) then value[step];

{
  fail(name, problem):: error 'berth: %s: %s' % [name, problem],

  // require is true, or fails. Jsonnet is lazy, so callers assert it.
  require(ok, name, problem):: ok || $.fail(name, problem),

  // each is true once check, which is true or fails, has seen every index.
  each(items, check):: $.all($.indexes(items), check),

  indexes(items):: std.range(0, std.length(items) - 1),

  any(items, test):: std.length(std.filter(test, items)) > 0,
  all(items, test):: std.length(std.filter(test, items)) >= std.length(items),
  first(items):: if std.length(items) > 0 then items[0],
  last(items):: items[std.length(items) - 1],
  has:: std.member,
  contains(s, part):: std.strReplace(s, part, '') != s,
  keys(object):: std.objectFieldsEx(object, false),
  unique(items, same)::
    if std.length(items) < 2 then items
    else std.foldl(function(kept, x) if $.any(kept, function(y) same(x, y)) then kept else kept + [x], items, []),

  trim(s)::
    local isBlank(c) = (c <= ' ' || c > '~') && $.contains(blanks, c);
    if s > '' && (isBlank(s[0]) || isBlank(s[std.length(s) - 1])) then std.stripChars(s, blanks) else s,
  lower(s):: if $.any(std.encodeUTF8(s), function(byte) byte >= 65 && byte <= 90) then std.asciiLower(s) else s,
  show(value)::
    if std.isString(value) then std.escapeStringJson(value)
    else if std.isFunction(value) then 'a function'
    else std.toString(value),
  isEmpty(value)::
    local type = std.type(value);
    type == 'null' || type != 'number' && type != 'boolean' && std.length(value) < 1,

  // get follows a path of keys and indexes, and gives null where it ends early.
  get(value, path):: std.foldl(child, path, value),
  // field is get for one step.
  field:: child,

  local typed(type, empty) = function(value, path)
    local found = std.foldl(child, path, value);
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
    if depth >= std.length(path) then change(value)
    else if std.type(path[depth]) == 'number' then
      std.mapWithIndex(function(i, item) if i == path[depth] then descend(item, path, change, depth + 1) else item, value)
    else if std.type(value) == 'object' then value + $.mixin(path, change, depth)
    else if $.isEmpty(value) then $.mixin(path, change, depth)
    else $.fail($.dotted(path[:depth]), 'must be of type object, not ' + std.type(value)),

  update(object, path, change):: descend(object, path, change, 0),
  set(object, path, value):: $.update(object, path, function(_) value),

  // fixed returns {[key]: value(key)}. Old engines evaluate a field anew at each
  // use, but an item only once.
  fixed(keys, value):: { [key]: item for key in keys for item in [value(key)] },

  // without builds the object anew. Hiding the keys instead would also hide
  // whatever a later mixin puts there.
  without(object, keys)::
    local kept = std.filter(function(k) !std.member(keys, k), std.objectFieldsEx(object, true));
    local visible = std.filter(function(k) std.objectHasEx(object, k, false), kept);
    local hidden = if std.length(visible) < std.length(kept) then std.setDiff(kept, visible) else [];
    std.foldl(function(rest, k) rest { [k]:: object[k] }, hidden, $.fixed(visible, function(k) object[k])),

  // expectKind is true if object is of that kind, and otherwise fails.
  expectKind(object, kind, name)::
    local found = if std.type(object) == 'object' then child(object, 'kind') else std.type(object);
    $.require(found == kind, name, 'must be a %s, not %s' % [kind, if found == null then 'an object with no kind' else found]),
}
