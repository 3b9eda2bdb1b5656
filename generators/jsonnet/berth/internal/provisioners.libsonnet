// What is known of each storage provisioner. A test keeps it equal to Go's table.
local zone = 'topology.kubernetes.io/zone';
local betaZone = 'failure-domain.beta.kubernetes.io/zone';
local gke = 'topology.gke.io/zone';
local ebs = 'topology.ebs.csi.aws.com/zone';
local azure = 'topology.disk.csi.azure.com/zone';
local cinder = 'topology.cinder.csi.openstack.org/zone';
local vsphere = 'topology.csi.vmware.com/zone';
local alibaba = 'topology.diskplugin.csi.alibabacloud.com/zone';
local hetzner = 'csi.hetzner.cloud/location';

// Tests of a parameter that spreads a volume over zones, all in lower case.
local is(name, part) = { name: name, part: part, holds(value):: value == part };
local endsIn(name, part) = { name: name, part: part, holds(value):: std.endsWith(value, part) };
local holds(name, part) = { name: name, part: part, holds(value):: std.findSubstr(part, value) != [] };

local gceRegional = [
  is('replication-type', 'regional-pd'),
  is('type', 'hyperdisk-balanced-high-availability'),
  is('enable-multi-zone-provisioning', 'true'),
];
local azureRegional = [endsIn('skuname', 'zrs'), endsIn('storageaccounttype', 'zrs')];

local unknown = { zoneKeys: [], zoneParameters: [], regional: [], nodeLocal: false, unzoned: false };
local zonal(keys) = unknown { zoneKeys: keys };
local inTree(key) = zonal([zone, betaZone, key]);
local byZones = { zoneParameters: ['zone', 'zones'] };
local unzoned = unknown { unzoned: true };
local nodeLocal = unknown { nodeLocal: true };

{
  // Nodes often carry several of these labels, all with the same value.
  zoneKeys: [zone, betaZone, gke, ebs, azure, cinder, vsphere, alibaba, hetzner, 'topology.ebs.csi.eks.amazonaws.com/zone'],

  known: {
    'kubernetes.io/gce-pd': inTree(gke) + byZones { regional: gceRegional },
    'pd.csi.storage.gke.io': zonal([gke]) { regional: gceRegional },
    'kubernetes.io/aws-ebs': inTree(ebs) + byZones,
    'ebs.csi.aws.com': zonal([ebs, zone]),
    'kubernetes.io/azure-disk': inTree(azure) + byZones { regional: azureRegional },
    'disk.csi.azure.com': zonal([azure, zone]) { regional: azureRegional },
    'kubernetes.io/cinder': inTree(cinder) { zoneParameters: ['availability'] },
    'cinder.csi.openstack.org': zonal([cinder]) { zoneParameters: ['availability'] },
    'kubernetes.io/vsphere-volume': inTree(vsphere),
    'diskplugin.csi.alibabacloud.com': zonal([alibaba, zone]) { zoneParameters: ['zoneid'], regional: [holds('type', 'cloud_regional_disk_auto')] },
    'csi.hetzner.cloud': zonal([hetzner]),

    'dobs.csi.digitalocean.com': unzoned,
    'nfs.csi.k8s.io': unzoned,
    'efs.csi.aws.com': unzoned,
    'filestore.csi.storage.gke.io': unzoned,
    'file.csi.azure.com': unzoned,
    'kubernetes.io/azure-file': unzoned,

    'microk8s.io/hostpath': nodeLocal,
    'rancher.io/local-path': nodeLocal,
    'openebs.io/local': nodeLocal,
    'topolvm.io': nodeLocal,
    'topolvm.cybozu.com': nodeLocal,
    'kubernetes.io/no-provisioner': nodeLocal,
  },

  lookup(name):: std.get($.known, name, unknown),
}
