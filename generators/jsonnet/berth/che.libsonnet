// Where Eclipse Che starts workspaces.
local engine = import 'internal/engine.libsonnet';
local properties = import 'internal/properties.libsonnet';
local selectors = import 'internal/selector.libsonnet';
local tolerationLists = import 'internal/tolerations.libsonnet';
local util = import 'internal/util.libsonnet';

local v1 = {
  version: 'v1',
  properties: ['spec', 'server', 'customCheProperties'],
  env: ['spec', 'server', 'cheServerEnv'],
  nodeSelector: ['spec', 'server', 'workspacePodNodeSelector'],
  tolerations: ['spec', 'server', 'workspacePodTolerations'],
};
local v2 = {
  version: 'v2',
  properties: ['spec', 'components', 'cheServer', 'extraProperties'],
  env: ['spec', 'components', 'cheServer', 'deployment', 'containers', 0, 'env'],
  nodeSelector: ['spec', 'devEnvironments', 'nodeSelector'],
  tolerations: ['spec', 'devEnvironments', 'tolerations'],
};

local v2Blocks = ['devEnvironments', 'components', 'networking'];
local uses(cluster, blocks) = util.any(blocks, function(block) util.get(cluster, ['spec', block]) != null);

// meaning spells alike the values of a field that place pods alike.
local fields = [{
  name: 'nodeSelector',
  variable: 'CHE_WORKSPACE_POD_NODE__SELECTOR',
  read: selectors.read,
  meaning(value): if std.isObject(value) then { [key]: std.toString(value[key]) for key in std.objectFields(value) },
}, {
  name: 'tolerations',
  variable: 'CHE_WORKSPACE_POD_TOLERATIONS__JSON',
  read: tolerationLists.read,
  meaning(value): if std.isArray(value) then std.set(std.map(tolerationLists.identity, value)),
}];

// A patch file for chectl may have no apiVersion, and then its fields tell.
local layoutOf(cluster) =
  local version = util.field(cluster, 'apiVersion'), kind = util.field(cluster, 'kind');
  assert std.isObject(cluster) && kind == null || util.expectKind(cluster, 'CheCluster', 'cheCluster');
  if version == 'org.eclipse.che/v2' || version == null && uses(cluster, v2Blocks) then v2
  else if version == 'org.eclipse.che/v1' || version == null && std.isObject(util.get(cluster, ['spec'])) then v1
  else util.fail('cheCluster', 'its apiVersion is %s, not org.eclipse.che/v1 or org.eclipse.che/v2' % util.show(version));

// settle returns rest, which is cluster without source, with value in the field if that agrees or yields.
local settle(cluster, rest, source, value, field, to, prefer) =
  local typed = util.get(cluster, to);
  if util.isEmpty(value) then rest
  else if util.isEmpty(typed) then util.set(rest, to, value)
  else if field.meaning(typed) == field.meaning(value) || prefer == 'typed' then rest
  else if prefer == 'legacy' then util.set(rest, to, value)
  else util.fail(source, "it gives %s, but %s is %s; delete the one that is out of date, or give prefer='typed' or 'legacy'" % [value, util.dotted(to), typed]);

// The API server drops a v1 field from a v2 object.
local misplacedIn = [['spec', 'server'], ['spec', 'components', 'cheServer'], ['spec', 'devEnvironments']];
local moveMisplaced(cluster, field, block, prefer) =
  local from = block + [v1[field.name][2]], value = util.get(cluster, from), name = util.dotted(from);
  local fits = util.isEmpty(value) || std.type(field.read(value, name)) == std.type(value);
  assert util.require(fits, name, 'a value of type %s does not belong here; set %s' % [std.type(value), util.dotted(v2[field.name])]);
  settle(cluster, properties.remove(cluster, [from]), name, value, field, v2[field.name], prefer);

local moveProperty(cluster, field, layout, hasOldEngine, prefer) =
  local all = properties.all(cluster, layout), to = layout[field.name];
  local own = std.filter(function(s) properties.sets(s, field.variable), all), rest = properties.remove(cluster, [s.at for s in own]);
  local s = properties.inForce(own);
  local text = if s.value == null then '' else std.toString(s.value);
  local stays(why) = std.trace('berth: %s stays, as %s; set %s instead' % [s.variable, why, util.dotted(to)], cluster);
  local moved =
    if own == [] then cluster
    else if hasOldEngine
    then std.trace('berth: %s stays, as this CheCluster shows the old workspace engine, which reads it; set %s when you upgrade' % [field.variable, util.dotted(to)], cluster)
    else if s == null then util.set(rest, to, util.get(cluster, to))
    else if s.indirect then stays('its value comes from valueFrom')
    else if std.isObject(s.value) || std.isArray(s.value) then util.fail(s.variable, 'a property must be a string, not of type ' + std.type(s.value))
    else if util.contains(text, '${') && util.any(all, function(other) !other.deletion && util.contains(text, '${' + other.variable + '}'))
    then stays('Che fills in part of its value from this CheCluster')
    else if properties.isUnfilled(text) then stays('its value is filled in later')
    else if properties.isReferredTo(cluster, own) then stays('another value refers to it')
    else settle(cluster, rest, s.variable, field.read(text, s.variable), field, to, prefer);
  local warn(result, typo) = std.trace('berth: Che does not know %s; the name is spelt %s' % [typo.variable, field.variable], result);
  std.foldl(warn, properties.misspelt(all, field.variable), moved);

// expectLayout is true unless object shows that it is no CheCluster of that version.
local expectLayout(object, layout) =
  local name = 'che.' + layout.version;
  local version =
    if util.get(object, ['apiVersion']) != null then object.apiVersion
    // A patch file for chectl may have no apiVersion. Only the other version has these blocks.
    else if layout == v1 && uses(object, v2Blocks) then 'org.eclipse.che/v2'
    else if layout == v2 && uses(object, ['auth', 'server', 'storage', 'k8s', 'devWorkspace']) then 'org.eclipse.che/v1';
  assert util.get(object, ['kind']) == null || util.expectKind(object, 'CheCluster', name);
  util.require(
    version == null || version == 'org.eclipse.che/' + layout.version,
    name,
    "this mixin is for org.eclipse.che/%s, but the object is %s; use the mixins of the object's own version, which che.migrate keeps" % [layout.version, util.show(version)]
  );

// The setters follow k8s-libsonnet: withX replaces, withXMixin merges or appends.
local setters(layout) = {
  local put(path, value, join) =
    assert value != null;  // reads it, so that bad input fails at the call
    util.mixin(path, function(old) if join && old != null then old + value else value) + { assert expectLayout(self, layout) },

  withNodeSelector(nodeSelector):: put(layout.nodeSelector, selectors.read(nodeSelector, 'nodeSelector'), false),
  withNodeSelectorMixin(nodeSelector):: put(layout.nodeSelector, selectors.read(nodeSelector, 'nodeSelector'), true),
  withTolerations(tolerations):: put(layout.tolerations, tolerationLists.read(tolerations, 'tolerations'), false),
  withTolerationsMixin(tolerations):: put(layout.tolerations, tolerationLists.read(tolerations, 'tolerations'), true),
};

{
  // migrate moves the two legacy placement properties to the typed fields of the
  // cluster's own version. prefer settles a conflict: 'typed' or 'legacy'.
  migrate(cheCluster, prefer=null)::
    local layout = layoutOf(cheCluster);
    local blocks = [[block, util.get(cheCluster, block)] for block in if layout.version == 'v2' then misplacedIn else []];
    local misplaced(field) = [b[0] for b in blocks if std.type(b[1]) == 'object' && std.objectHasEx(b[1], v1[field.name][2], false)];
    local tidy(cluster, field) = std.foldl(function(c, block) moveMisplaced(c, field, block, prefer), misplaced(field), cluster);
    local hasOldEngine = layout.version == 'v1' && engine.isOld(cheCluster);
    local step(cluster, field) = moveProperty(tidy(cluster, field), field, layout, hasOldEngine, prefer);
    assert util.require(util.has([null, 'typed', 'legacy'], prefer), 'prefer', util.show(prefer) + " is neither 'typed' nor 'legacy'");
    std.foldl(step, fields, cheCluster),

  v1:: setters(v1),
  v2:: setters(v2),
}
