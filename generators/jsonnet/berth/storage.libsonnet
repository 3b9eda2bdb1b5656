// A StorageClass for each zone, and M3DB groups that use them.
local labels = import 'internal/labels.libsonnet';
local topology = import 'internal/topology.libsonnet';
local util = import 'internal/util.libsonnet';

local defaultMarks = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];

// These annotations are about the original object, not about its volumes.
local isOwnAnnotation(name) =
  std.startsWith(name, 'internal.config.kubernetes.io/') && !std.endsWith(name, '/path') || util.has(defaultMarks + [
    'kubectl.kubernetes.io/last-applied-configuration',
    'argocd.argoproj.io/tracking-id',
    'config.kubernetes.io/index',
    'config.k8s.io/id',
    'kustomize.config.k8s.io/id',
    'internal.config.k8s.io/kpt-resource-id',
  ], name);

local nameOf(object) = util.text(object, ['metadata', 'name']);
local title(class) = 'class ' + util.show(nameOf(class));
local refuse(class, problem) = util.require(problem == null, title(class), problem);

local copyName(class, key, zone) =
  local add(name, c) =
    if labels.isLower(c) || c == '.' || c == '-' then name + c
    else if std.endsWith(name, '_') then name
    else name + '_';
  assert util.require(std.isString(zone) && zone != '' && labels.isValue(zone), title(class), util.show(zone) + " is not a zone that a node's label can hold");
  assert refuse(class, topology.badZone(class, key, zone));
  local name = nameOf(class) + '-' + std.strReplace(std.foldl(add, std.stringChars(std.asciiLower(zone)), ''), '_', '-');
  assert util.require(labels.isSubdomain(name), title(class), util.show(name) + ' is not a valid name for its copy');
  name;

local copy(class, key, zone) =
  local annotations = util.map(class, ['metadata', 'annotations']);
  local kept = {
    name: copyName(class, key, zone),
    namespace: util.get(class, ['metadata', 'namespace']),
    labels: util.map(class, ['metadata', 'labels']),
    annotations: util.without(annotations, std.filter(isOwnAnnotation, std.objectFields(annotations))),
    finalizers: util.list(class, ['metadata', 'finalizers']),
  };
  local zoneParameters = topology.droppedParameters(class, key);
  local parameters = util.without(class.parameters, zoneParameters);
  local made = util.without(class, if zoneParameters == [] then [] else ['parameters']) {
    apiVersion::: 'storage.k8s.io/v1',
    metadata::: { [k]: kept[k] for k in std.objectFields(kept) if !util.isEmpty(kept[k]) },
    [if zoneParameters != [] && parameters != {} then 'parameters']: parameters,
    allowedTopologies::: topology.narrow(class, key, zone),
  };
  assert refuse(class, topology.unreported(made));
  made;

// split returns the copies of class, each as {zone, class}. The zones in use
// count where neither the class nor zones lists any.
local split(class, zones, zoneKey, inUse=[]) =
  assert util.expectKind(class, 'StorageClass', 'class');
  assert util.require(nameOf(class) != '', 'class', 'it has no metadata.name');
  assert util.require(zones == null || std.isArray(zones) && util.all(zones, std.isString), 'zones', util.show(zones) + ' is not an array of strings');
  local require(ok, problem) = util.require(ok, title(class), problem);
  local parameters = util.map(class, ['parameters']);
  assert util.all(std.objectFields(parameters), function(p)
    require(parameters[p] == null || std.isString(parameters[p]), 'the parameter %s is %s, which is not a string; put it in quotes' % [p, util.show(parameters[p])]));
  assert require(util.has([null, true, false], util.get(class, ['allowVolumeExpansion'])), 'allowVolumeExpansion is not a boolean');
  assert require(topology.notZonal(class) == null, topology.notZonal(class) + ', so a class for each zone would not help');
  assert require(
    util.all(util.list(class, ['allowedTopologies']), function(term)
      util.all(util.list(term, ['matchLabelExpressions']), function(e) !util.isEmpty(util.get(e, ['key'])) && util.list(e, ['values']) != [])),
    'an expression in allowedTopologies lacks its key or values, which the API server refuses'
  );
  local key = topology.keyFor(class, zoneKey);
  assert require(key != null, 'the topology key of the provisioner %s is not known; give zoneKey' % util.show(util.get(class, ['provisioner'])));
  local own = topology.zones(class, key);
  local wanted = if zones == null then inUse else zones;
  assert refuse(class, topology.badCopies(class, key, wanted));
  local all = if own != [] then own else std.set(wanted);
  assert require(all != [], 'it lists no zones; give them in zones');
  local names = [copyName(class, key, zone) for zone in all];
  assert util.each(all, function(i)
    local first = std.find(names[i], names)[0];
    require(first == i, 'zones %s and %s would both get a class named %s' % std.map(util.show, [all[first], all[i], names[i]])));
  local copies = [{ zone: zone, class: copy(class, key, zone) } for zone in all];
  // Jsonnet is lazy: a copy that is refused must fail even if only its name is used.
  assert util.all(copies, function(c) std.isObject(c.class));
  copies;

local claimTemplate = ['spec', 'dataDirVolumeClaimTemplate'];
local groupList = ['spec', 'isolationGroups'];

// groupsOf says of each isolation group whether class serves it, in which zones
// it runs, and what keeps it from getting a class of its own.
local groupsOf(cluster, class, zones, zoneKey) =
  local listed = topology.zones(class, zoneKey) + if std.isArray(zones) then zones else [];
  local template = util.get(cluster, claimTemplate);
  local annotated = util.get(template, ['metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class']);
  local isDefault = util.any(defaultMarks, function(mark) util.get(class, ['metadata', 'annotations', mark]) == 'true');
  local static = !util.isEmpty(util.get(template, ['spec', 'volumeName'])) || util.get(template, ['spec', 'selector']) != null;
  [{
    local own = util.text(group, ['storageClassName']),
    local named = if annotated != null then annotated else if own != '' then own else util.get(template, ['spec', 'storageClassName']),
    title: 'isolation group ' + util.show(util.get(group, ['name'])),
    local byKey = topology.allowed(util.list(group, ['nodeAffinityTerms']), class, zoneKey),
    // The standard zone label stands in for another key only where it has the same values.
    local standard = topology.allowed(util.list(group, ['nodeAffinityTerms']), {}, null),
    zones: if byKey != null then byKey else if standard != null && util.all(standard, function(z) util.has(listed, z)) then standard,
    namesClass: named == nameOf(class),
    concerned: !static && (named == null || self.namesClass),
    obstacle:
      if template == null then 'the cluster has no dataDirVolumeClaimTemplate'
      else if named == null && !isDefault then 'it takes the default class, and %s is not marked as that' % title(class)
      else if annotated != null then "the claim template's storage-class annotation beats a group's class"
      else if self.zones == null || std.length(self.zones) != 1 then 'its nodeAffinityTerms do not name exactly one zone of the class'
      else if std.isString(self.zones[0]) && util.any(std.stringChars('${(<%@'), function(c) util.contains(self.zones[0], c)) then 'its zone holds a placeholder',
    movable: self.concerned && self.obstacle == null,
  } for group in util.list(cluster, groupList)];

{
  // perZone returns a copy of class for each of its zones, named CLASS-ZONE and
  // sorted by zone. zones counts only for a class that lists none. No copy is
  // marked as the cluster's default.
  perZone(class, zones=null, zoneKey=null):: [c.class for c in split(class, zones, zoneKey)],

  // rewireM3DB points each isolation group that uses class at the copy for its
  // zone. It traces a group that has to stay as it is.
  rewireM3DB(cluster, class, zones=null, zoneKey=null)::
    assert util.expectKind(cluster, 'M3DBCluster', 'cluster') && util.expectKind(class, 'StorageClass', 'class');
    local groups = groupsOf(cluster, class, zones, zoneKey);
    local needed = [g.zones[0] for g in groups if g.movable];
    local names = { [c.zone]: c.class.metadata.name for c in split(class, zones, zoneKey, needed) };
    // Jsonnet is lazy: a class that cannot be split must fail even if no group moves.
    assert !util.any(groups, function(g) g.namesClass) || names != {};
    assert util.all(groups, function(g) !g.movable || util.require(
      g.zones[0] in names, g.title, 'it runs in %s, but %s has only %s' % [g.zones[0], title(class), std.join(', ', std.objectFields(names))]
    ));
    local rewire(i, group) =
      local g = groups[i];
      if g.movable then group { storageClassName::: names[g.zones[0]] }
      else if g.concerned then std.trace('berth: %s stays as it is: %s' % [g.title, g.obstacle], group)
      else group;
    if groups == [] then cluster else util.update(cluster, groupList, function(all) std.mapWithIndex(rewire, all)),
}
