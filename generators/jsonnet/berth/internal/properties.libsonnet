// Finds and removes the legacy server properties of a CheCluster.
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

local letters(name) = std.strReplace(std.strReplace(std.strReplace(util.trim(name), '_', ''), '.', ''), '-', '');
local equalIgnoringCase(a, b) = a == b || std.length(a) == std.length(b) && std.asciiUpper(a) == std.asciiUpper(b);

// prune removes path, and then each object or list below spec that this empties.
// Without its first container, the next in the list would become the server's.
local prune(cluster, path) =
  // cut returns the depth of the outermost step that goes.
  local cut(parent, depth) =
    local step = path[depth], value = parent[step];
    if depth + 1 >= std.length(path) then depth
    else
      local below = cut(value, depth + 1);
      local isLeftBare = if std.type(step) == 'number' then std.length(parent) < 2 && util.has([['env'], ['env', 'name']], util.keys(value)) else std.length(value) < 2;
      if below <= depth + 1 && isLeftBare then depth else below;
  local depth = cut(cluster.spec, 1), step = path[depth];
  util.update(cluster, std.makeArray(depth, function(i) path[i]), function(parent)
    if std.type(step) == 'number' then parent[:step] + parent[step + 1:] else util.without(parent, [step]));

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
    local map = util.map(cluster, layout.properties), list = util.list(cluster, layout.env);
    [
      // In a merge patch, null deletes the property.
      { variable: name, at: layout.properties + [name], value: map[name], indirect: false, deletion: map[name] == null }
      for name in util.keys(map)
    ] + std.makeArray(std.length(list), function(i) {
      variable: util.text(list[i], ['name']),
      at: layout.env + [i],
      value: util.field(list[i], 'value'),
      indirect: !util.isEmpty(util.field(list[i], 'valueFrom')),
      deletion: false,
    }),

  // After its prefix, Che takes a variable in any case.
  sets(setting, variable):: equalIgnoringCase(setting.variable, variable) && std.substr(setting.variable, 0, 4) == 'CHE_',
  // misspelt returns the settings that come near to variable, but do not set it.
  misspelt(settings, variable)::
    local wanted = letters(variable), fewest = std.length(wanted);
    local isNear(s) = std.length(s.variable) >= fewest && !$.sets(s, variable) && equalIgnoringCase(letters(s.variable), wanted);
    std.filter(function(s) !s.deletion && isNear(s), settings),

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
    local text = std.toString(cluster.spec), rest = $.remove(cluster, [s.at for s in settings]);
    local occursTwice(name) = std.length(text) - std.length(std.strReplace(text, name, '')) > std.length(name);
    util.any(settings, function(s) !s.deletion && occursTwice(s.variable) && uses(rest.spec, s.variable)),

  // isUnfilled reports whether another tool has yet to fill in more of text than
  // a label: all of it, a whole item or a number.
  isUnfilled(text)::
    local chars = std.stringChars(text);
    local startsName(i) = i < std.length(chars) && (chars[i] == '_' || std.asciiLower(chars[i]) != std.asciiUpper(chars[i]));
    local hasVariable = util.contains(text, '$') && util.any(std.findSubstr('$', text), function(i) startsName(i + 1) || text[i + 1:i + 2] == '(' && startsName(i + 2));
    hasVariable || util.any(['{{', '{%', '<%'], function(mark) util.contains(text, mark)) || labels.hasPlaceholder(text) && hasLoosePlaceholder(text),
}
