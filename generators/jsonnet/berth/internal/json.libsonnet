// Reads and writes the flat JSON of selectors and tolerations. std.parseJson
// would hide duplicate keys, and its errors cannot be made to name the value.
local util = import 'util.libsonnet';

local isBlank(c) = c == ' ' || c == '\n' || c == '\t' || c == '\r';
local isMark(c) = c == '{' || c == '}' || c == '[' || c == ']' || c == ':' || c == ',';
local isHex(c) = c >= '0' && c <= '9' || c >= 'a' && c <= 'f' || c >= 'A' && c <= 'F';

local reader(text, name) = {
  local chars = std.stringChars(text),
  local n = std.length(chars),
  local broken(end, problem) =
    util.fail(name, 'broken JSON at `%s`: %s' % [util.trim(text[std.max(end - 24, 0):std.min(end, n)]), problem]),

  local stringEnd(i) =
    if i >= n then broken(n, 'a string is not closed')
    else if chars[i] == '"' then i + 1
    else if chars[i] < ' ' then broken(i, 'a string holds a line break or control character')
    else if chars[i] != '\\' then stringEnd(i + 1) tailstrict
    else if i + 1 < n && std.member('"\\/bfnrt', chars[i + 1]) then stringEnd(i + 2) tailstrict
    else if i + 5 < n && chars[i + 1] == 'u' && util.all(chars[i + 2:i + 6], isHex) then stringEnd(i + 6) tailstrict
    else broken(i + 2, 'not a valid escape'),
  local wordEnd(i) = if i >= n || isBlank(chars[i]) || isMark(chars[i]) then i else wordEnd(i + 1) tailstrict,

  // token returns the first token at or after i. At the end its text is empty.
  local token(i) =
    if i >= n then { text: '', end: n }
    else if isBlank(chars[i]) then token(i + 1) tailstrict
    else
      local end = if isMark(chars[i]) then i + 1 else if chars[i] == '"' then stringEnd(i + 1) else wordEnd(i);
      { text: std.join('', chars[i:end]), end: end },
  local unexpected(t, wanted) = broken(t.end, 'expected %s, found %s' % [wanted, if t.text == '' then 'the end' else t.text]),
  local past(mark, i) = local t = token(i); if t.text == mark then t.end else unexpected(t, mark),

  // Each parser takes a position and returns a value and the position after it.
  local sequence(open, item, close) = function(start)
    local more(i, items) =
      local parsed = item(i), t = token(parsed.end);
      if t.text == ',' then more(t.end, items + [parsed.value]) tailstrict
      else if t.text == close then { value: items + [parsed.value], end: t.end }
      else unexpected(t, ', or ' + close);
    local inside = past(open, start), first = token(inside);
    if first.text == close then { value: [], end: first.end } else more(inside, []),

  local member(i) =
    local key = token(i), value = token(past(':', key.end));
    if !std.startsWith(key.text, '"') then unexpected(key, 'a name in double quotes')
    else if value.text == '' || isMark(value.text[0]) then unexpected(value, 'a string or number for ' + key.text)
    else { value: { name: std.parseJson(key.text), raw: value.text }, end: value.end },

  local whole(parser) =
    local parsed = parser(0), rest = token(parsed.end);
    if rest.text == '' then parsed.value else unexpected(rest, 'the end'),

  local object = sequence('{', member, '}'),
  object:: whole(object),
  objects:: whole(sequence('[', object, ']')),
};

{
  // members returns an object's members as written, each as {name, raw}.
  members(text, name):: reader(text, name).object,
  // memberLists is members for an array of objects.
  memberLists(text, name):: reader(text, name).objects,

  // text returns a string member's value. Null is '', as it is to the API server.
  text(member, name)::
    if member.raw == 'null' then ''
    else if member.raw[0] == '"' then std.parseJson(member.raw)
    else util.fail(name, 'the value of %s is %s, which is not a string in double quotes' % [util.show(member.name), member.raw]),

  // quote writes a string as Go's encoding/json does. Engines differ from it
  // and from each other.
  quote(s)::
    local escaped(c) =
      if std.member('<>&  ', c) then '\\u%04x' % std.codepoint(c)
      else if c < ' ' || c == '"' || c == '\\' then local q = std.escapeStringJson(c); q[1:std.length(q) - 1]
      else c;
    '"' + std.join('', std.map(escaped, std.stringChars(s))) + '"',

  // object writes those of keys that value has, in that order.
  object(value, keys)::
    local scalar(v) = if std.isString(v) then $.quote(v) else '%d' % v;
    '{' + std.join(',', [$.quote(k) + ':' + scalar(value[k]) for k in keys if std.objectHas(value, k)]) + '}',
}
