package generators

import (
	"embed"
	"io/fs"
)

//go:embed jsonnet/berth
var jsonnetFiles embed.FS

// JsonnetLibrary returns the Jsonnet library as a search path would hold it:
// its entry is "berth/main.libsonnet".
func JsonnetLibrary() fs.FS {
	library, _ := fs.Sub(jsonnetFiles, "jsonnet") // fails only for a malformed name
	return library
}
