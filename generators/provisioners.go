package generators

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Provisioner is what is known of the program that makes a class's volumes.
// A class's parameters can change where its volumes lie: see [VolumeScope].
type Provisioner struct {
	// ZoneKeys are the allowedTopologies keys that it obeys, the safest first.
	// There are none if it has no zones, or if its keys are not known.
	// [StandardLabel] tells what their values mean.
	ZoneKeys []string
	// NodeLocal means that each volume is tied to one node.
	NodeLocal bool
	// NeedsNode means that it makes a volume only once the scheduler has picked a node.
	NeedsNode bool
	// Unzoned means that no volume is tied to a zone, as on a file server.
	Unzoned bool
	// StorageZones means that the zones of its volumes need not be those of the nodes.
	StorageZones bool
	// Static means that it makes no volumes.
	Static bool
	// BlockOnly means that each volume is a disk, whose file system cannot be
	// ReadWriteMany. A claim with volumeMode Block may still be.
	BlockOnly bool

	// TopologyKeys are all the keys that it may report for a node, and so the only
	// ones that a class which waits for its consumer can use. One that ends in a
	// slash is a prefix. There are none if they are not known, or are set per site.
	TopologyKeys []string

	// CSIDriver is the driver that does the work of an in-tree provisioner.
	CSIDriver string
	// TranslatedKey replaces the standard zone labels when the scheduler reads the
	// affinity of an in-tree volume. It is empty if that is matched as written.
	TranslatedKey string

	volumeSource   string   // the field of a PersistentVolume's spec, if it is in-tree
	zoneParameters []string // in lower case; each holds zones, separated by commas
	zoneIDKey      string   // it obeys this key too, whose values are not the zones' names
	zoneSuffix     string   // with a number, it turns a value of ZoneKeys into the node's zone
	someKeys       []string // a class that waits can use these; whether it can use others is not known
	strict         bool     // it refuses a parameter that it does not know
	anyKey         bool     // it never compares allowedTopologies with what it reports
	sharesMany     bool     // it serves ReadWriteMany from a file system that all nodes mount
	scopes         []scopeParameter
}

// A scopeParameter gives a class's volumes another scope than the provisioner's
// own. Its name and text are in lower case, and match in any case.
type scopeParameter struct {
	name  string
	match match
	text  string
	scope Scope
}

type match string

const (
	equals   match = "equals"
	endsWith match = "endsWith"
	contains match = "contains"
)

const (
	zoneLabel       = corev1.LabelTopologyZone
	betaZoneLabel   = corev1.LabelFailureDomainBetaZone
	regionLabel     = corev1.LabelTopologyRegion
	gkeZone         = "topology.gke.io/zone"
	ebsZone         = "topology.ebs.csi.aws.com/zone"
	ebsZoneID       = "topology.k8s.aws/zone-id"
	eksAutoZone     = "topology.ebs.csi.eks.amazonaws.com/zone"
	azureZone       = "topology.disk.csi.azure.com/zone"
	cinderZone      = "topology.cinder.csi.openstack.org/zone"
	vsphereZone     = "topology.csi.vmware.com/zone"
	alibabaZone     = "topology.diskplugin.csi.alibabacloud.com/zone"
	scalewayZone    = "topology.csi.scaleway.com/zone"
	hetznerLocation = "csi.hetzner.cloud/location"
	linodeRegion    = "topology.linode.com/region"
)

// standardLabels maps a topology key to the standard node label that has the same value.
var standardLabels = map[string]string{
	zoneLabel: zoneLabel, betaZoneLabel: zoneLabel, gkeZone: zoneLabel, ebsZone: zoneLabel, eksAutoZone: zoneLabel,
	azureZone: zoneLabel, cinderZone: zoneLabel, vsphereZone: zoneLabel, alibabaZone: zoneLabel, scalewayZone: zoneLabel,

	regionLabel: regionLabel, corev1.LabelFailureDomainBetaRegion: regionLabel, hetznerLocation: regionLabel, linodeRegion: regionLabel,
}

var (
	inTreeZones = []string{"zone", "zones"}
	gceKeys     = []string{gkeZone, "disk-type.gke.io/"}
	ebsKeys     = []string{
		ebsZone, zoneLabel, corev1.LabelOSStable,
		// Only on Outposts.
		"topology.ebs.csi.aws.com/region", "topology.ebs.csi.aws.com/partition",
		"topology.ebs.csi.aws.com/account-id", "topology.ebs.csi.aws.com/outpost-id",
	}
	gceScopes = []scopeParameter{
		{"replication-type", equals, "regional-pd", ScopeAllowedZones},
		{"type", equals, "hyperdisk-balanced-high-availability", ScopeAllowedZones},
		{"enable-multi-zone-provisioning", equals, "true", ScopeAllowedZones},
	}
	azureScopes = []scopeParameter{{"skuname", endsWith, "zrs", ScopeCluster}, {"storageaccounttype", endsWith, "zrs", ScopeCluster}}
)

// provisioners is the source of the Jsonnet library's table too: see "make golden".
var provisioners = map[string]Provisioner{
	"pd.csi.storage.gke.io": {ZoneKeys: []string{gkeZone}, TopologyKeys: gceKeys, BlockOnly: true, strict: true, scopes: gceScopes},
	"ebs.csi.aws.com":       {ZoneKeys: []string{ebsZone, zoneLabel}, TopologyKeys: ebsKeys, BlockOnly: true, strict: true, zoneIDKey: ebsZoneID},
	"ebs.csi.eks.amazonaws.com": {
		ZoneKeys: []string{zoneLabel, eksAutoZone}, TopologyKeys: []string{eksAutoZone, zoneLabel, "eks.amazonaws.com/compute-type"}, BlockOnly: true,
		zoneIDKey: ebsZoneID,
	},
	"disk.csi.azure.com": {
		ZoneKeys: []string{azureZone, zoneLabel}, TopologyKeys: []string{azureZone, zoneLabel}, BlockOnly: true, scopes: azureScopes,
	},
	"cinder.csi.openstack.org": {
		ZoneKeys: []string{cinderZone}, TopologyKeys: []string{cinderZone}, BlockOnly: true, StorageZones: true, zoneParameters: []string{"availability"},
	},
	"diskplugin.csi.alibabacloud.com": {
		ZoneKeys: []string{alibabaZone, zoneLabel}, BlockOnly: true, zoneParameters: []string{"zoneid"},
		scopes: []scopeParameter{{"type", contains, "cloud_regional_disk_auto", ScopeCluster}},
	},
	"csi.scaleway.com": {ZoneKeys: []string{scalewayZone}, TopologyKeys: []string{scalewayZone}, BlockOnly: true},
	"csi.hetzner.cloud": {
		ZoneKeys: []string{hetznerLocation}, TopologyKeys: []string{hetznerLocation, "instance.hetzner.cloud/provided-by"}, BlockOnly: true, zoneSuffix: "-dc",
	},

	// In a class, an in-tree provisioner translates both standard labels to its driver's key.
	"kubernetes.io/gce-pd": {
		CSIDriver: "pd.csi.storage.gke.io", volumeSource: "gcePersistentDisk", TranslatedKey: gkeZone, BlockOnly: true,
		ZoneKeys: inTree(gkeZone), TopologyKeys: inTree(gceKeys...), zoneParameters: inTreeZones, scopes: gceScopes,
	},
	"kubernetes.io/aws-ebs": {
		CSIDriver: "ebs.csi.aws.com", volumeSource: "awsElasticBlockStore", TranslatedKey: ebsZone, BlockOnly: true,
		ZoneKeys: inTree(ebsZone), TopologyKeys: inTree(ebsKeys...), zoneParameters: inTreeZones, zoneIDKey: ebsZoneID,
	},
	"kubernetes.io/azure-disk": {
		CSIDriver: "disk.csi.azure.com", volumeSource: "azureDisk", BlockOnly: true,
		ZoneKeys: inTree(azureZone), TopologyKeys: inTree(azureZone), zoneParameters: inTreeZones, scopes: azureScopes,
	},
	"kubernetes.io/cinder": {
		CSIDriver: "cinder.csi.openstack.org", volumeSource: "cinder", TranslatedKey: cinderZone, BlockOnly: true, StorageZones: true,
		ZoneKeys: inTree(cinderZone), TopologyKeys: inTree(cinderZone), zoneParameters: []string{"availability"},
	},
	"kubernetes.io/vsphere-volume":  {CSIDriver: "csi.vsphere.vmware.com", volumeSource: "vsphereVolume", BlockOnly: true, ZoneKeys: inTree(vsphereZone)},
	"kubernetes.io/portworx-volume": {CSIDriver: "pxd.portworx.com", volumeSource: "portworxVolume"},
	"kubernetes.io/azure-file":      {CSIDriver: "file.csi.azure.com", volumeSource: "azureFile", Unzoned: true, anyKey: true},

	// These two tie a volume to a region, of which their clusters have one.
	"dobs.csi.digitalocean.com": {Unzoned: true, BlockOnly: true, TopologyKeys: []string{"region"}},
	"linodebs.csi.linode.com":   {Unzoned: true, BlockOnly: true, TopologyKeys: []string{linodeRegion}},

	"nfs.csi.k8s.io":               {Unzoned: true, anyKey: true},
	"file.csi.azure.com":           {Unzoned: true, anyKey: true},
	"efs.csi.aws.com":              {Unzoned: true, someKeys: []string{zoneLabel}},
	"filestore.csi.storage.gke.io": {Unzoned: true, someKeys: []string{gkeZone}},
	"driver.longhorn.io": {Unzoned: true, someKeys: []string{corev1.LabelHostname, zoneLabel, regionLabel}, scopes: []scopeParameter{
		{"volumetopology", equals, "zonal", ScopeZone},
		{"volumetopology", equals, "regional", ScopeRegion},
		{"stricttopology", equals, "true", ScopeUnknown}, // that of the keys in Longhorn's own settings
	}},

	"kubernetes.io/no-provisioner": {NodeLocal: true, anyKey: true, Static: true},
	"microk8s.io/hostpath":         {NodeLocal: true, anyKey: true},
	"rancher.io/local-path":        {NodeLocal: true, NeedsNode: true, anyKey: true, sharesMany: true},
	"openebs.io/local":             {NodeLocal: true, NeedsNode: true, anyKey: true},
	"local.csi.openebs.io":         {NodeLocal: true, someKeys: []string{"openebs.io/nodename"}},
	"zfs.csi.openebs.io":           {NodeLocal: true, someKeys: []string{"openebs.io/nodename", "openebs.io/nodeid"}},
	"topolvm.io":                   {NodeLocal: true, TopologyKeys: []string{"topology.topolvm.io/node"}},
	"topolvm.cybozu.com":           {NodeLocal: true, TopologyKeys: []string{"topology.topolvm.cybozu.com/node"}},
}

// inTree returns the standard zone labels and then the keys of a CSI driver.
func inTree(keys ...string) []string {
	others := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == zoneLabel })
	return append([]string{zoneLabel, betaZoneLabel}, others...)
}

// LookupProvisioner returns what is known of a StorageClass's provisioner, which
// for one that is not listed here is the zero value.
func LookupProvisioner(name string) Provisioner {
	p := provisioners[name]
	p.ZoneKeys, p.TopologyKeys = slices.Clone(p.ZoneKeys), slices.Clone(p.TopologyKeys)
	return p
}

// InTreeProvisioner returns the name of the provisioner whose volumes have a
// field, such as "gcePersistentDisk", in their spec, or "" if there is none.
func InTreeProvisioner(volumeSource string) string {
	for name, p := range provisioners {
		if volumeSource != "" && p.volumeSource == volumeSource {
			return name
		}
	}
	return ""
}

// Reports tells whether key is among TopologyKeys.
func (p Provisioner) Reports(key string) bool { return isListed(p.TopologyKeys, key) }

// isListed takes an entry that ends in a slash for a prefix.
func isListed(entries []string, name string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		return name == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry)
	})
}

// IsDisk reports whether the volumes of a provisioner or CSI driver are attached
// to a node, not merely mounted. Most are, so it goes by the words in the name.
func IsDisk(driver string) bool {
	mounted := []string{"nfs", "efs", "file", "cephfs", "smb", "fuse", "hostpath"}
	return !slices.ContainsFunc(mounted, func(word string) bool { return strings.Contains(driver, word) })
}

// StandardLabel returns the standard node label, of the zone or of the region,
// that has the same value as a topology key. It returns "" if none is known to.
func StandardLabel(key string) string { return standardLabels[key] }

// IsZoneKey reports whether a node label holds the node's zone. Nodes often
// carry several such labels, all with the same value.
func IsZoneKey(key string) bool { return standardLabels[key] == zoneLabel }

// IsNodeKey reports whether each node has its own value for a topology key.
// Drivers have keys of their own, as in topology.topolvm.io/node.
func IsNodeKey(key string) bool {
	name := key[strings.LastIndexByte(key, '/')+1:]
	return slices.Contains([]string{"hostname", "node", "nodename", "nodeid"}, name)
}
