//go:build !unix

package files

import (
	"io/fs"
	"os"
)

// keepAccess can keep only the mode where a new file inherits its folder's rights.
func keepAccess(f *os.File, _ string, like fs.FileInfo) error { return f.Chmod(like.Mode()) }

// lock cannot keep two runs apart here; the second one fails on the journal of the first.
func lock(string) (unlock func()) { return func() {} }
