// Finds and removes the legacy server properties of a CheCluster.
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

local letters(name) = std.asciiUpper(std.strReplace(std.strReplace(std.strReplace(util.trim(name), '_', ''), '.', ''), '-', ''));

// prune removes path, and then each object or list below spec that this empties.
// Without its first container, the next in the list would become the server's.
local prune(cluster, path) =
  local rest = util.remove(cluster, path), parent = path[:std.length(path) - 1];
  local hasSiblings = std.isNumber(parent[std.length(parent) - 1]) && std.length(util.get(rest, parent[:std.length(parent) - 1])) > 1;
  local left = util.get(rest, parent);
  local isBareContainer = path[std.length(path) - 1] == 'env' && std.objectFields(left) == ['name'];
  if std.length(parent) > 1 && !hasSiblings && (util.isEmpty(left) || isBareContainer) then prune(rest, parent) else rest;

// A loose placeholder stands outside the strings of JSON, or for a whole key=value.
local hasLoosePlaceholder(text) =
  local mark = std.char(1), marked = util.trim(labels.filled(text, mark));
  if std.member('[{', marked[0])
  then util.any(std.findSubstr(mark, marked), function(i) std.length(std.findSubstr('"', marked[:i])) % 2 == 0)
  else util.any(std.split(marked, ','), function(item) std.member(item, mark) && !std.member(item, '='));

// uses reports whether value, or anything in it, names a variable: as $(NAME),
// ${NAME} or $NAME, or as a key of the ConfigMap that the operator writes.
local uses(value, variable) =
  if std.isString(value) then
    local text = std.strReplace(value, '$$(', '') + ' ';
    local endsName(c) = std.asciiLower(c) == std.asciiUpper(c) && !std.member('_0123456789', c);
    util.contains(value, variable) &&
    util.any(['$(', '${', '$'], function(mark) util.any(std.findSubstr(mark + variable, text), function(i) endsName(text[i + std.length(mark + variable)])))
  else if std.isArray(value) then util.any(value, function(item) uses(item, variable))
  else std.isObject(value) && (
    util.get(value, ['configMapKeyRef', 'name']) == 'che' && util.get(value, ['configMapKeyRef', 'key']) == variable ||
    util.any(std.objectFields(value), function(key) uses(value[key], variable))
  );

{
  // all returns each {variable, at, value, indirect, deletion}, the weakest first.
  all(cluster, layout)::
    local map = util.map(cluster, layout.properties);
    [
      // In a merge patch, null deletes the property.
      { variable: name, at: layout.properties + [name], value: map[name], indirect: false, deletion: map[name] == null }
      for name in std.objectFields(map)
    ] + std.mapWithIndex(function(i, env) {
      variable: util.text(env, ['name']),
      at: layout.env + [i],
      value: util.get(env, ['value']),
      indirect: !util.isEmpty(util.get(env, ['valueFrom'])),
      deletion: false,
    }, util.list(cluster, layout.env)),

  // After its prefix, Che takes a variable in any case.
  sets(setting, variable):: std.asciiUpper(setting.variable) == variable && std.startsWith(setting.variable, 'CHE_'),
  misspells(setting, variable):: letters(setting.variable) == letters(variable) && !$.sets(setting, variable) && !setting.deletion,

  // inForce returns the setting that Che sees, or null if all are deletions. Only
  // a variable of the very same name hides another.
  inForce(settings)::
    local visible = util.unique([s for s in std.reverse(settings) if !s.deletion], function(a, b) a.variable == b.variable);
    local indirect = [s for s in visible if s.indirect];
    local conflicting = [s for s in visible if s.value != visible[0].value];
    if indirect != [] then indirect[0]
    else if conflicting != [] then util.fail(visible[0].variable, '%s names the same property, but has another value; keep one' % conflicting[0].variable)
    else util.first(visible),

  remove(cluster, paths):: std.foldl(prune, std.reverse(paths), cluster),

  // isReferredTo reports whether the rest of spec uses the variable of one of the settings.
  isReferredTo(cluster, settings)::
    local rest = $.remove(cluster, [s.at for s in settings]);
    util.any(settings, function(s) !s.deletion && uses(util.get(rest, ['spec']), s.variable)),

  // isUnfilled reports whether another tool has yet to fill in more of text than
  // a label: all of it, a whole item or a number.
  isUnfilled(text)::
    local chars = std.stringChars(text);
    local startsName(i) = i < std.length(chars) && (chars[i] == '_' || std.asciiLower(chars[i]) != std.asciiUpper(chars[i]));
    local hasVariable = util.contains(text, '$') && util.any(std.findSubstr('$', text), function(i) startsName(i + 1) || text[i + 1:i + 2] == '(' && startsName(i + 2));
    hasVariable || util.any(['{{', '{%', '<%'], function(mark) util.contains(text, mark)) || labels.hasPlaceholder(text) && hasLoosePlaceholder(text),
}
