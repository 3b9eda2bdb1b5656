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
local refuse(class, problem) = problem == null || util.fail(title(class), problem);

local copyName(class, name, byKey, zone) =
  assert zone != '' && std.type(zone) == 'string' && labels.isValue(zone) || refuse(class, util.show(zone) + " is not a zone that a node's label can hold");
  assert refuse(class, byKey.badZone(zone));
  local full = std.join('-', [name] + std.filter(function(word) word > '', std.splitLimit(util.lower(zone), '_', -1)));
  assert labels.isSubdomain(full) || refuse(class, util.show(full) + ' is not a valid name for its copy');
  full;

// common returns what all copies of class have.
local common(class, droppedParameters) =
  local annotations = util.map(class, ['metadata', 'annotations']);
  local kept = {
    namespace: util.get(class, ['metadata', 'namespace']),
    labels: util.map(class, ['metadata', 'labels']),
    annotations: if annotations != {} then util.without(annotations, std.filter(isOwnAnnotation, util.keys(annotations))),
    finalizers: util.list(class, ['metadata', 'finalizers']),
  };
  local metadata = { [k]: value for k in util.keys(kept) for value in [kept[k]] if !util.isEmpty(value) };
  local parameters = util.without(class.parameters, droppedParameters);
  util.without(class, if droppedParameters == [] then [] else ['parameters']) {
    apiVersion::: 'storage.k8s.io/v1',
    metadata::: metadata,
    [if droppedParameters != [] && parameters != {} then 'parameters']: parameters,
  };

// split returns the copies of class, each as {zone, class}. The zones in use
// count where neither the class nor zones lists any.
local split(class, zones, zoneKey, inUse=[]) =
  assert util.expectKind(class, 'StorageClass', 'class');
  local name = nameOf(class), own = topology(class);
  assert util.require(name != '', 'class', 'it has no metadata.name');
  assert util.require(zones == null || std.isArray(zones) && util.all(zones, std.isString), 'zones', util.show(zones) + ' is not an array of strings');
  local require(ok, problem) = ok || refuse(class, problem);
  local parameters = util.map(class, ['parameters']);
  assert util.all(util.keys(parameters), function(p)
    require(parameters[p] == null || std.isString(parameters[p]), 'the parameter %s is %s, which is not a string; put it in quotes' % [p, util.show(parameters[p])]));
  assert require(util.has([null, true, false], util.field(class, 'allowVolumeExpansion')), 'allowVolumeExpansion is not a boolean');
  assert require(own.notZonal() == null, own.notZonal() + ', so a class for each zone would not help');
  assert require(
    util.all(util.list(class, ['allowedTopologies']), function(term)
      util.all(util.list(term, ['matchLabelExpressions']), function(e) !util.isEmpty(util.field(e, 'key')) && util.list(e, ['values']) != [])),
    'an expression in allowedTopologies lacks its key or values, which the API server refuses'
  );
  local key = own.keyFor(zoneKey);
  assert require(key != null, 'the topology key of the provisioner %s is not known; give zoneKey' % util.show(util.get(class, ['provisioner'])));
  local byKey = own.by(key), listed = byKey.zones;
  local wanted = if zones == null then inUse else zones;
  assert refuse(class, byKey.badCopies(wanted));
  local all = if listed != [] then listed else std.set(wanted);
  assert require(all != [], 'it lists no zones; give them in zones');
  local names = [copyName(class, name, byKey, zone) for zone in all];
  assert util.each(all, function(i)
    local first = std.filter(function(j) names[j] == names[i], std.range(0, i))[0];
    first == i || refuse(class, 'zones %s and %s would both get a class named %s' % std.map(util.show, [all[first], all[i], names[i]])));
  local base = common(class, byKey.droppedParameters), narrowed = [byKey.narrow(zone) for zone in all];
  // Jsonnet is lazy: a copy that is refused must fail even if only its name is used.
  assert util.all(narrowed, function(terms) refuse(class, own.unreported(terms)));
  std.makeArray(std.length(all), function(i) { zone: all[i], class: base { metadata+: { name: names[i] }, allowedTopologies::: narrowed[i] } });

local claimTemplate = ['spec', 'dataDirVolumeClaimTemplate'];
local groupList = ['spec', 'isolationGroups'];

// groupsOf says of each isolation group whether class serves it, in which zones
// it runs, and what keeps it from getting a class of its own.
local groupsOf(cluster, class, zones, zoneKey) =
  local ofClass = topology(class).by(zoneKey), ofAny = topology({}).by(null);
  local listed = ofClass.zones + if std.isArray(zones) then zones else [];
  local template = util.get(cluster, claimTemplate);
  local annotated = util.get(template, ['metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class']);
  local isDefault = util.any(defaultMarks, function(mark) util.get(class, ['metadata', 'annotations', mark]) == 'true');
  local static = !util.isEmpty(util.get(template, ['spec', 'volumeName'])) || util.get(template, ['spec', 'selector']) != null;
  [{
    local own = util.text(group, ['storageClassName']),
    local named = if annotated != null then annotated else if own != '' then own else util.get(template, ['spec', 'storageClassName']),
    title: 'isolation group ' + util.show(util.get(group, ['name'])),
    local byKey = ofClass.allowed(util.list(group, ['nodeAffinityTerms'])),
    // The standard zone label stands in for another key only where it has the same values.
    local standard = ofAny.allowed(util.list(group, ['nodeAffinityTerms'])),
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
