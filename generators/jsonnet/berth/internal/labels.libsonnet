// The syntax of labels and names, and ${PLACEHOLDER}s, which are exempt from it.
local util = import 'util.libsonnet';

local isDigit(c) = c >= '0' && c <= '9';
local isLower(c) = c >= 'a' && c <= 'z' || isDigit(c);
local isAlphanumeric(c) = isLower(c) || c >= 'A' && c <= 'Z';

// word returns a test for text that starts and ends with outer characters, and may have inner ones between.
local word(limit, outer, inner) =
  local isForeign = std.makeArray(256, function(byte) !outer(std.char(byte)) && !util.contains(inner, std.char(byte)));
  function(s)
    local n = std.length(s);
    n > 0 && n <= limit && outer(s[0]) && outer(s[n - 1]) && std.length(std.filter(function(byte) isForeign[byte], std.encodeUTF8(s))) < 1;
local isDNSLabel = word(63, isLower, '-'), isDomainPart = word(253, isLower, '-'), isName = word(63, isAlphanumeric, '-_.');

local replacePlaceholders(s, text) =
  local parts = std.split(s, '$');
  local replaced(part) =
    local end = util.first(std.findSubstr('}', part));
    if std.startsWith(part, '{') && end != null && end > 1 && std.findSubstr('{', part[1:end]) == []
    then text(end + 2) + part[end + 1:]
    else '$' + part;
  if util.contains(s, '${') then std.join('', parts[:1] + std.map(replaced, parts[1:])) else s;

local syntax = "up to 63 letters, digits, '-', '_' and '.' that start and end with a letter or digit";

{
  isDNSLabel:: isDNSLabel,
  isSubdomain(s):: std.length(s) <= 253 && util.all(std.splitLimit(s, '.', -1), isDomainPart),
  isValue(s):: s == '' || isName(s),
  isKey(s)::
    local parts = std.splitLimit(s, '/', -1);
    if std.length(parts) < 2 then isName(s) else std.length(parts) < 3 && isName(parts[1]) && $.isSubdomain(parts[0]),

  // integer returns the whole number that s spells, or null.
  integer(s)::
    local digits = if std.startsWith(s, '-') || std.startsWith(s, '+') then s[1:] else s;
    if digits != '' && util.all(std.stringChars(digits), isDigit) then
      if s[0] == '-' then 0 - std.parseInt(digits) else std.parseInt(digits),

  // mask hides each placeholder behind as many letters.
  mask(s):: replacePlaceholders(s, function(length) std.repeat('x', length)),
  // filled puts one letter in the place of each.
  filled(s, letter='x'):: replacePlaceholders(s, function(_) letter),
  hasPlaceholder(s):: $.filled(s) != s,

  // check is true for a valid label, and otherwise fails.
  check(key, value, name)::
    if std.type(value) != 'string'
    then util.fail(name, 'the value of %s is %s, which is not a string; put it in quotes' % [util.show(key), util.show(value)])
    else if !$.isKey(key) && !$.hasPlaceholder(key)
    then util.fail(name, '%s is not a valid label key (%s, after an optional prefix such as "example.com/" in lower case)' % [util.show(key), syntax])
    else $.isValue(value) || $.hasPlaceholder(value) || util.fail(name, '%s is not a valid label value (%s)' % [util.show(value), syntax]),
}
