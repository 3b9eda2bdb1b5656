package generators

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// A Provisioner is what is known of the program that makes a class's volumes.
type Provisioner struct {
	// ZoneKeys are the allowedTopologies keys that it obeys, the safest first.
	// There are none if it has no zones, or if its keys are not known.
	ZoneKeys []string
	// NodeLocal means that each volume is tied to one node.
	NodeLocal bool
	// Unzoned means that no volume is tied to a zone, as on a file server.
	Unzoned bool

	zoneParameters []string // in lower case; each holds zones, separated by commas
	regional       []parameterTest
}

// A parameterTest matches a parameter, whose name and value may be in any case.
type parameterTest struct {
	name  string
	holds func(value, part string) bool
	part  string
}

const (
	zoneLabel     = corev1.LabelTopologyZone
	betaZoneLabel = corev1.LabelFailureDomainBetaZone
	gkeZone       = "topology.gke.io/zone"
	ebsZone       = "topology.ebs.csi.aws.com/zone"
	azureZone     = "topology.disk.csi.azure.com/zone"
	cinderZone    = "topology.cinder.csi.openstack.org/zone"
	vsphereZone   = "topology.csi.vmware.com/zone"
	alibabaZone   = "topology.diskplugin.csi.alibabacloud.com/zone"
	hetznerZone   = "csi.hetzner.cloud/location"
)

var (
	zoneKeys = []string{
		zoneLabel, betaZoneLabel, gkeZone, ebsZone, azureZone, cinderZone, vsphereZone, alibabaZone, hetznerZone,
		"topology.ebs.csi.eks.amazonaws.com/zone",
	}
	inTreeZones = []string{"zone", "zones"}
	gceRegional = []parameterTest{
		{"replication-type", strings.EqualFold, "regional-pd"},
		{"type", strings.EqualFold, "hyperdisk-balanced-high-availability"},
		{"enable-multi-zone-provisioning", strings.EqualFold, "true"},
	}
	azureRegional   = []parameterTest{{"skuname", strings.HasSuffix, "zrs"}, {"storageaccounttype", strings.HasSuffix, "zrs"}}
	alibabaRegional = []parameterTest{{"type", strings.Contains, "cloud_regional_disk_auto"}}
)

// An in-tree provisioner translates both standard labels to its driver's key.
var provisioners = map[string]Provisioner{
	"kubernetes.io/gce-pd":            {ZoneKeys: []string{zoneLabel, betaZoneLabel, gkeZone}, zoneParameters: inTreeZones, regional: gceRegional},
	"pd.csi.storage.gke.io":           {ZoneKeys: []string{gkeZone}, regional: gceRegional},
	"kubernetes.io/aws-ebs":           {ZoneKeys: []string{zoneLabel, betaZoneLabel, ebsZone}, zoneParameters: inTreeZones},
	"ebs.csi.aws.com":                 {ZoneKeys: []string{ebsZone, zoneLabel}},
	"kubernetes.io/azure-disk":        {ZoneKeys: []string{zoneLabel, betaZoneLabel, azureZone}, zoneParameters: inTreeZones, regional: azureRegional},
	"disk.csi.azure.com":              {ZoneKeys: []string{azureZone, zoneLabel}, regional: azureRegional},
	"kubernetes.io/cinder":            {ZoneKeys: []string{zoneLabel, betaZoneLabel, cinderZone}, zoneParameters: []string{"availability"}},
	"cinder.csi.openstack.org":        {ZoneKeys: []string{cinderZone}, zoneParameters: []string{"availability"}},
	"kubernetes.io/vsphere-volume":    {ZoneKeys: []string{zoneLabel, betaZoneLabel, vsphereZone}},
	"diskplugin.csi.alibabacloud.com": {ZoneKeys: []string{alibabaZone, zoneLabel}, zoneParameters: []string{"zoneid"}, regional: alibabaRegional},
	"csi.hetzner.cloud":               {ZoneKeys: []string{hetznerZone}},

	"dobs.csi.digitalocean.com":    {Unzoned: true},
	"nfs.csi.k8s.io":               {Unzoned: true},
	"efs.csi.aws.com":              {Unzoned: true},
	"filestore.csi.storage.gke.io": {Unzoned: true},
	"file.csi.azure.com":           {Unzoned: true},
	"kubernetes.io/azure-file":     {Unzoned: true},

	"microk8s.io/hostpath":         {NodeLocal: true},
	"rancher.io/local-path":        {NodeLocal: true},
	"openebs.io/local":             {NodeLocal: true},
	"topolvm.io":                   {NodeLocal: true},
	"topolvm.cybozu.com":           {NodeLocal: true},
	"kubernetes.io/no-provisioner": {NodeLocal: true},
}

// LookupProvisioner returns what is known of a StorageClass's provisioner, which
// for one that is not listed here is the zero value.
func LookupProvisioner(name string) Provisioner {
	p := provisioners[name]
	p.ZoneKeys = slices.Clone(p.ZoneKeys)
	return p
}

// IsZoneKey reports whether a node label holds the node's zone. Nodes often
// carry several such labels, all with the same value.
func IsZoneKey(key string) bool { return slices.Contains(zoneKeys, key) }

// regionalParameter returns the parameter that spreads each volume over zones, if any.
func regionalParameter(class *storagev1.StorageClass) string {
	for _, test := range provisioners[class.Provisioner].regional {
		for _, name := range parametersNamed(class, test.name) {
			if test.holds(strings.ToLower(class.Parameters[name]), test.part) {
				return name
			}
		}
	}
	return ""
}

// parametersNamed returns the class's own spellings of lower-case names, sorted.
func parametersNamed(class *storagev1.StorageClass, names ...string) (found []string) {
	for name := range class.Parameters {
		if slices.Contains(names, strings.ToLower(name)) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}
