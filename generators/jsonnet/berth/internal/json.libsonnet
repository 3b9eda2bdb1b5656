// Reads and writes the flat JSON of selectors and tolerations. std.parseJson
// would hide duplicate keys, and its errors cannot be made to name the value.
local util = import 'util.libsonnet';

local marks = ['{', '}', '[', ']', ':', ','];
local isControl(byte) = byte < 32;
local isHex(c) = c >= '0' && c <= '9' || c >= 'a' && c <= 'f' || c >= 'A' && c <= 'F';

// tokenize cuts text into strings, marks and words. It leans on the few natives
// of old engines, which take long over each character.
local tokenize(text, name) =
  // With these two escapes spelt out, every quote starts or ends a string.
  local pieces = std.splitLimit(std.strReplace(std.strReplace(text, '\\\\', '\\u005c'), '\\"', '\\u0022'), '"', -1);
  local n = std.length(pieces), hasEscapes = util.contains(text, '\\');
  local broken(piece, problem) = util.fail(name, 'broken JSON at `"%s`: %s' % [piece, problem]);
  local isEscape(rest) =
    rest != '' && (std.member('/bfnrt', rest[0]) || rest[0] == 'u' && std.length(rest) > 4 && util.all(std.stringChars(rest[1:5]), isHex));
  local string(i, piece) =
    if i + 1 >= n then broken(piece, 'the string is not closed')
    else if std.length(std.filter(isControl, std.encodeUTF8(piece))) > 0 then broken(piece, 'the string holds a line break or control character')
    else if hasEscapes && !util.all(std.split(piece, '\\')[1:], isEscape) then broken(piece, 'not a valid escape')
    else ['"' + piece + '"'];
  // What lies between the strings gets a space around each mark, all in one go.
  local between = std.join('"', std.makeArray((n + 1) >> 1, function(i) pieces[2 * i]));
  local blanked = std.strReplace(std.strReplace(std.strReplace(between, '\n', ' '), '\r', ' '), '\t', ' ');
  local spaced = std.splitLimit(std.foldl(function(s, mark) std.strReplace(s, mark, ' ' + mark + ' '), marks, blanked), '"', -1);
  local words(i) = std.filter(function(word) word > '', std.splitLimit(spaced[i >> 1], ' ', -1));
  std.join([], std.makeArray(n, function(i) if (i & 1) > 0 then string(i, pieces[i]) else words(i)));

// parse returns the members of an object or, if listed, of each object in an array.
local parse(text, name, listed) =
  local tokens = tokenize(text, name), n = std.length(tokens);
  local at(i) = if i < n then tokens[i] else '';
  local is(i, token) = i < n && tokens[i] == token;
  local unexpected(i, wanted) = util.fail(name, 'broken JSON at `%s`: expected %s, found %s' % [
    std.join('', tokens[std.max(i - 6, 0):std.min(i + 1, n)]),
    wanted,
    if i < n then at(i) else 'the end',
  ]);

  // Each parser takes a position and returns [value, the position after it].
  local sequence(open, item, close) = function(start)
    local more(i, items) =
      local parsed = item(i), end = parsed[1];
      if is(end, ',') then more(end + 1, items + [parsed[0]]) tailstrict
      else if is(end, close) then [items + [parsed[0]], end + 1]
      else unexpected(end, ', or ' + close);
    if !is(start, open) then unexpected(start, open) else if is(start + 1, close) then [[], start + 2] else more(start + 1, []);
  local member(i) =
    local key = std.parseJson(at(i));
    if i >= n || tokens[i][0] != '"' then unexpected(i, 'a name in double quotes')
    else if !is(i + 1, ':') then unexpected(i + 1, ':')
    else if i + 2 >= n || util.has(marks, tokens[i + 2]) then unexpected(i + 2, 'a string or number for ' + at(i))
    else [{ name: key, raw: at(i + 2) }, i + 3];

  local object = sequence('{', member, '}');
  local parsed = if listed then sequence('[', object, ']')(0) else object(0);
  if parsed[1] < n then unexpected(parsed[1], 'the end') else parsed[0];

{
  // members returns an object's members as written, each as {name, raw}.
  members(text, name):: parse(text, name, false),
  // memberLists is members for an array of objects.
  memberLists(text, name):: parse(text, name, true),

  // text returns a string member's value. Null is '', as it is to the API server.
  text(member, name)::
    if member.raw == 'null' then ''
    else if member.raw[0] == '"' then std.parseJson(member.raw)
    else util.fail(name, 'the value of %s is %s, which is not a string in double quotes' % [util.show(member.name), member.raw]),

  // quote writes a string as Go's encoding/json does. Engines differ from it
  // and from each other.
  quote(s)::
    local escaped(c) =
      if util.contains('<>&' + std.char(8232) + std.char(8233), c) then '\\u%04x' % std.codepoint(c)
      else if c < ' ' || c == '"' || c == '\\' then local q = std.escapeStringJson(c); q[1:std.length(q) - 1]
      else c;
    '"' + std.join('', std.map(escaped, std.stringChars(s))) + '"',

  // object writes those of keys that value has, in that order.
  object(value, keys)::
    local scalar(v) = if std.isString(v) then $.quote(v) else '%d' % v;
    '{' + std.join(',', [$.quote(k) + ':' + scalar(value[k]) for k in keys if std.objectHas(value, k)]) + '}',
}
