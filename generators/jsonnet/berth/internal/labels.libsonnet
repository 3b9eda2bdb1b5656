// The syntax of labels and names, and ${PLACEHOLDER}s, which are exempt from it.
local util = import 'util.libsonnet';

local isDigit(c) = c >= '0' && c <= '9';
local isLower(c) = c >= 'a' && c <= 'z' || isDigit(c);
local isAlphanumeric(c) = isLower(c) || c >= 'A' && c <= 'Z';

local isWord(s, limit, outer, inner) =
  local n = std.length(s);
  n > 0 && n <= limit && outer(s[0]) && outer(s[n - 1]) &&
  util.all(std.stringChars(s), function(c) outer(c) || util.contains(inner, c));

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
  isLower:: isLower,
  isDNSLabel(s):: isWord(s, 63, isLower, '-'),
  isSubdomain(s):: std.length(s) <= 253 && util.all(std.split(s, '.'), function(part) isWord(part, 253, isLower, '-')),
  isValue(s):: s == '' || isWord(s, 63, isAlphanumeric, '-_.'),
  isKey(s)::
    local parts = std.split(s, '/'), name = parts[std.length(parts) - 1];
    name != '' && $.isValue(name) && (std.length(parts) == 1 || std.length(parts) == 2 && $.isSubdomain(parts[0])),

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
    util.require(std.isString(value), name, 'the value of %s is %s, which is not a string; put it in quotes' % [util.show(key), util.show(value)]) &&
    util.require($.isKey(key) || $.hasPlaceholder(key), name, '%s is not a valid label key (%s, after an optional prefix such as "example.com/" in lower case)' % [util.show(key), syntax]) &&
    util.require($.isValue(value) || $.hasPlaceholder(value), name, '%s is not a valid label value (%s)' % [util.show(value), syntax]),
}
