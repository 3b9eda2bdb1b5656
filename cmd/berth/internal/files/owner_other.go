//go:build !unix

package files

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file inherits its folder's rights.
func keepOwner(*os.File, fs.FileInfo) {}
