// Binds workloads to the nodes that may hold a Fluid Dataset's cache.
local conditions = import 'internal/conditions.libsonnet';
local selectors = import 'internal/selector.libsonnet';
local terms = import 'internal/terms.libsonnet';
local tolerations = import 'internal/tolerations.libsonnet';
local util = import 'internal/util.libsonnet';

local podSpecs = {
  Pod: ['spec'],
  CronJob: ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
} + {
  [kind]: ['spec', 'template', 'spec']
  for kind in ['DaemonSet', 'Deployment', 'Job', 'ReplicaSet', 'ReplicationController', 'StatefulSet']
};
local required = ['affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution'];

// Nobody could review a longer affinity.
local maxPairs = 256;

local title(object) = '%s %s' % [object.kind, util.show(util.get(object, ['metadata', 'name']))];

// merge returns the terms that admit just the nodes which both own and extra
// admit, or null if own does so already.
local merge(selector, own, extra, name) =
  local fixed = [conditions.new(key, 'In', [selector[key]]) for key in std.objectFields(selector)];
  local confined = [conditions.within(fixed + w, extra) for w in own];
  local pairs = std.count(confined, false) * std.length(extra);
  assert util.require(pairs <= maxPairs, name, 'the terms make %d pairs, and one merge may make %d' % [pairs, maxPairs]);
  local product = std.flatMap(function(i) if confined[i] then [own[i]] else [conditions.conjoin(own[i], d) for d in extra], util.indexes(own));
  local possible = [term for term in product if conditions.consistent(fixed + term)];
  assert util.require(possible != [], name, "no node can meet both the Dataset's affinity, %s, and the workload's affinity and nodeSelector" % [terms.write(extra)]);
  if pairs > 0 then conditions.withoutCovered(possible);

// missing returns those of extra that tolerate a taint which own does not.
local missing(own, extra) =
  local covers(wide, narrow) =
    local full(t) = { [f]: util.text(t, [f]) for f in ['key', 'operator', 'value', 'effect'] }, o = full(wide), t = full(narrow);
    local anyValue = o.operator == 'Exists';
    (o.effect == '' || o.effect == t.effect) && (o.key == t.key || o.key == '' && anyValue) &&
    (anyValue || t.operator != 'Exists' && o.value == t.value);
  std.foldl(function(added, t) if util.any(own + added, function(o) covers(o, t)) then added else added + [t], extra, []);

local referenceOf(dataset) = util.first([
  point
  for mount in util.list(dataset, ['spec', 'mounts'])
  for point in [util.text(mount, ['mountPoint'])]
  if std.startsWith(point, 'dataset://') && std.length(std.split(point, '/')) > 3
]);

{
  // requireAffinity returns workload confined to the nodes that both it and the
  // Dataset admit, with the Dataset's tolerations. Doing so twice adds nothing.
  requireAffinity(workload, dataset)::
    local kind = util.get(workload, ['kind']);
    assert util.require(std.isString(kind) && kind in podSpecs, 'workload', 'its kind is %s, not one of %s' % [util.show(kind), std.join(', ', std.objectFields(podSpecs))]);
    assert util.expectKind(dataset, 'Dataset', 'dataset');
    assert util.require(referenceOf(dataset) == null, title(dataset), 'it only refers to %s; give that Dataset' % referenceOf(dataset));
    assert util.all(std.objectFields(util.map(dataset, ['spec', 'nodeAffinity'])), function(f)
      util.require(f == 'required', title(dataset), 'its nodeAffinity has no field %s; the only one is "required"' % util.show(f)));

    local pod = podSpecs[kind];
    local read(reader, object, path, get) = reader.read(get(object, path), title(object) + ': ' + util.dotted(path));
    local own = terms.read(workload, pod + required, title(workload));
    local extra = terms.read(dataset, ['spec', 'nodeAffinity', 'required'], title(dataset));
    local merged = merge(read(selectors, workload, pod + ['nodeSelector'], util.map), if own == null then [[]] else own, extra, title(workload) + ' with ' + title(dataset));
    local added = missing(util.list(workload, pod + ['tolerations']), read(tolerations, dataset, ['spec', 'tolerations'], util.list));

    local confined = if merged == null then workload else util.set(workload, pod + required + ['nodeSelectorTerms'], terms.write(merged));
    if extra == null then workload
    else if added == [] then confined
    else util.update(confined, pod + ['tolerations'], function(old) (if old == null then [] else old) + added),
}
