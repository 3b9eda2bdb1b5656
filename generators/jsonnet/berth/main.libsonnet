// berth: placement settings for Kubernetes objects. Pure Jsonnet, for any engine
// since C++ jsonnet 0.18. Only what this file exposes is public.
{
  che:: import 'che.libsonnet',
  crownlabs:: import 'crownlabs.libsonnet',
  fluid:: import 'fluid.libsonnet',
  namespace:: import 'namespace.libsonnet',
  storage:: import 'storage.libsonnet',
}
