//go:build unix && !linux

package files

import "os"

// copyAttributes does nothing: only Linux keeps a file's ACL where Go can read it.
func copyAttributes(*os.File, string) (hasACL bool, err error) { return false, nil }
