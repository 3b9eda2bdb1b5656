// Namespaces whose DevWorkspaces are placed by annotations.
local labels = import 'internal/labels.libsonnet';
local selectors = import 'internal/selector.libsonnet';
local tolerationLists = import 'internal/tolerations.libsonnet';
local util = import 'internal/util.libsonnet';

// What is around the placeholders in a name must be valid.
local isName(name) = std.isString(name) && labels.isDNSLabel(labels.filled(name));

{
  // annotations returns the two annotations of the DevWorkspace Operator, with
  // exactly the bytes that che-operator writes. An empty setting has none.
  annotations(nodeSelector={}, tolerations=[])::
    local selector = selectors.read(nodeSelector, 'nodeSelector');
    local list = tolerationLists.read(tolerations, 'tolerations');
    {
      [if selector != {} then 'controller.devfile.io/node-selector']: selectors.toJSON(selector),
      [if list != [] then 'controller.devfile.io/pod-tolerations']: tolerationLists.toJSON(list),
    },

  // new returns a Namespace with those annotations.
  new(name, nodeSelector={}, tolerations=[])::
    local annotations = $.annotations(nodeSelector, tolerations);
    assert util.require(
      isName(name),
      'name',
      util.show(name) + " is not a valid namespace name (up to 63 lower-case letters, digits and '-' that start and end with a letter or digit)"
    );
    local bare = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: name } };
    if annotations == {} then bare else bare { metadata+: { annotations: annotations } },
}
