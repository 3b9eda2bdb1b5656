package convert_test

import (
	"fmt"
	"log"

	"github.com/berth/berth/convert"
)

func ExampleRun() {
	data := []byte(`apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata: {name: che}
spec:
  components:
    cheServer:
      extraProperties:
        CHE_WORKSPACE_POD_NODE__SELECTOR: pool=ide
`)
	res, err := convert.Run(convert.Config{To: "v2"}, convert.Input{
		Files: []convert.File{{Name: "che.yaml", Data: data}},
	})
	if err != nil {
		log.Fatal(err) // berth could not run; a fault in the input is a finding
	}
	for _, f := range res.Findings {
		fmt.Printf("%s:%d: %s [%s]\n", f.File, f.Line, f.Severity, f.Rule)
	}
	if res.Summary.Errors == 0 {
		fmt.Printf("%s", res.Files[0].Data)
	}
	// Output:
	// che.yaml:8: warning [che-properties]
	// apiVersion: org.eclipse.che/v2
	// kind: CheCluster
	// metadata: {name: che}
	// spec:
	//   devEnvironments:
	//     nodeSelector:
	//       pool: ide
}
