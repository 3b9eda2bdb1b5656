package generators_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/generators"
)

func ExampleZoneClasses() {
	class := &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "ssd"},
		Provisioner: "pd.csi.storage.gke.io",
	}
	copies, err := generators.ZoneClasses(class, generators.ZoneOptions{Zones: []string{"us-east1-c", "us-east1-b"}})
	if err != nil {
		panic(err)
	}
	for _, c := range copies {
		fmt.Println(c.Name, c.AllowedTopologies[0].MatchLabelExpressions)
	}
	// Output:
	// ssd-us-east1-b [{topology.gke.io/zone [us-east1-b]}]
	// ssd-us-east1-c [{topology.gke.io/zone [us-east1-c]}]
}

// storageClass reads the members of a flow map, in which ZONE, BETA and
// "terms: [" stand for their long forms.
func storageClass(t *testing.T, members string) *storagev1.StorageClass {
	t.Helper()
	text := strings.NewReplacer("ZONE", "topology.kubernetes.io/zone", "BETA", "failure-domain.beta.kubernetes.io/zone",
		"terms:", "allowedTopologies:", "all:", "matchLabelExpressions:").Replace(members)
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "c"}}
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), class); err != nil {
		t.Fatal(err)
	}
	return class
}

func TestZoneClasses(t *testing.T) {
	for name, c := range map[string]struct {
		class string
		opts  generators.ZoneOptions
		want  []string
	}{
		"a key that the driver does not obey is replaced": {
			class: "provisioner: pd.csi.storage.gke.io, terms: [{all: [{key: BETA, values: [a]}, {key: ZONE, values: [a, b]}]}]",
			want:  []string{"metadata: {name: c-a}, provisioner: pd.csi.storage.gke.io, terms: [{all: [{key: topology.gke.io/zone, values: [a]}]}]"},
		},
		"other expressions stay, and equal terms merge": {
			class: "provisioner: x, terms: [{all: [{key: rack, values: [p, q]}, {key: ZONE, values: [a, b]}]}," +
				"{all: [{key: ZONE, values: [b]}, {key: rack, values: [q, p]}]}, {all: [{key: ZONE, values: [b]}]}]",
			opts: generators.ZoneOptions{Zones: []string{"unused"}},
			want: []string{
				"metadata: {name: c-a}, provisioner: x, terms: [{all: [{key: rack, values: [p, q]}, {key: ZONE, values: [a]}]}]",
				"metadata: {name: c-b}, provisioner: x, terms: [{all: [{key: rack, values: [p, q]}, {key: ZONE, values: [b]}]}, {all: [{key: ZONE, values: [b]}]}]",
			},
		},
		"a term without a zone gets one": {
			class: "provisioner: x, terms: [{all: [{key: pool, values: [auto]}]}]",
			opts:  generators.ZoneOptions{Zones: []string{"Hall_1", "Hall_1"}, Key: "hall"},
			want:  []string{"metadata: {name: c-hall-1}, provisioner: x, terms: [{all: [{key: pool, values: [auto]}, {key: hall, values: [Hall_1]}]}]"},
		},
		"a parameter that would override the topology goes": {
			class: "provisioner: cinder.csi.openstack.org, parameters: {availability: az1, type: ssd}",
			want: []string{"metadata: {name: c-az1}, provisioner: cinder.csi.openstack.org, parameters: {type: ssd}," +
				"terms: [{all: [{key: topology.cinder.csi.openstack.org/zone, values: [az1]}]}]"},
		},
		"only the user's own metadata stays": {
			class: "provisioner: kubernetes.io/aws-ebs, parameters: {zone: a}, metadata: {name: c, uid: u, labels: {k: v}, annotations: {note: kept," +
				"storageclass.kubernetes.io/is-default-class: 'true', internal.config.kubernetes.io/previousNames: b, config.k8s.io/id: '1'}}",
			want: []string{"metadata: {name: c-a, labels: {k: v}, annotations: {note: kept}}, provisioner: kubernetes.io/aws-ebs, terms: [{all: [{key: ZONE, values: [a]}]}]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			class := storageClass(t, c.class)
			got, err := generators.ZoneClasses(class, c.opts)
			var want []*storagev1.StorageClass
			for _, members := range c.want {
				want = append(want, storageClass(t, members))
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, %v\nwant %v", got, err, want)
			}
			if !reflect.DeepEqual(class, storageClass(t, c.class)) {
				t.Errorf("the original became %v", class)
			}
		})
	}
}

func TestZoneClassesRefuses(t *testing.T) {
	const ebs = "provisioner: ebs.csi.aws.com"
	for _, c := range []struct {
		class, zones, key string
		is                error
		text              string
	}{
		{class: "provisioner: pd.csi.storage.gke.io, parameters: {type: hyperdisk-balanced-high-availability}", is: generators.ErrNotZonal},
		{class: "provisioner: pd.csi.storage.gke.io, parameters: {enable-multi-zone-provisioning: 'True'}", is: generators.ErrNotZonal},
		{class: "provisioner: kubernetes.io/azure-disk, parameters: {storageaccounttype: StandardSSD_ZRS}", is: generators.ErrNotZonal},
		{class: "provisioner: diskplugin.csi.alibabacloud.com, parameters: {type: 'cloud_essd,cloud_regional_disk_auto'}", is: generators.ErrNotZonal},
		{class: "provisioner: topolvm.io", is: generators.ErrNotZonal},
		{class: "provisioner: x", zones: "a", is: generators.ErrNoZoneKey},
		{class: ebs, is: generators.ErrNoZones},
		{class: ebs, zones: "<zone-a>", text: `"<zone-a>" is not a zone`},
		{class: "provisioner: disk.csi.azure.com", zones: "1", text: "needs its region"},
		{class: ebs + ", allowedTopologies: [{matchLabelExpressions: [{values: [a]}]}]", zones: "a", text: "lacks its key or values"},
		{class: ebs + ", allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone}]}]", zones: "a", text: "lacks its key or values"},
		{class: ebs, zones: "a_1 A-1", text: `both get a class named "c-a-1"`},
		{class: ebs, zones: "a", key: "bad key", text: `"bad key" is not a label name`},
		{class: ebs, zones: "a", key: "topology.gke.io/zone", text: "does not obey"},
		{class: ebs + ", metadata: {name: " + strings.Repeat("c", 252) + "}", zones: "a", text: "no more than 253"},
	} {
		got, err := generators.ZoneClasses(storageClass(t, c.class), generators.ZoneOptions{Zones: strings.Fields(c.zones), Key: c.key})
		if got != nil || err == nil || c.is != nil && !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
