package files

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	posixACL         = "system.posix_acl_access"
	maxAttributeSize = 64 << 10 // also of the list of names
)

// copyAttributes gives f the extended attributes of the original, among which is its ACL.
func copyAttributes(f *os.File, original string) (hasACL bool, err error) {
	fd := int(f.Fd())
	// A new file gets its folder's default ACL, which the original need not have.
	if _, err := unix.Fgetxattr(fd, posixACL, nil); err == nil {
		if err := unix.Fremovexattr(fd, posixACL); err != nil {
			return false, fmt.Errorf("its folder's ACL cannot be kept off it: %w", err)
		}
	}
	if size, err := unix.Listxattr(original, nil); size == 0 || errors.Is(err, unix.ENOTSUP) {
		return false, nil
	}
	buffer := make([]byte, maxAttributeSize)
	size, err := unix.Listxattr(original, buffer)
	if err != nil {
		return false, err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buffer[:size]), "\x00"), "\x00") {
		if size, err = unix.Getxattr(original, name, buffer); err == nil {
			err = unix.Fsetxattr(fd, name, buffer[:size], 0)
		}
		// The others grant nothing, and some are only the kernel's to set.
		isACL := strings.HasPrefix(name, "system.")
		if hasACL = hasACL || isACL; isACL && err != nil {
			return true, fmt.Errorf("its ACL cannot be kept: %w", err)
		}
	}
	return hasACL, nil
}
