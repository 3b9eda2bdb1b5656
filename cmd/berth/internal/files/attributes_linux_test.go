package files

import (
	"encoding/binary"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAWriteKeepsEachFilesOwnACL(t *testing.T) {
	layOut(t, "with=old", "without=old")
	// The owner and user 1234 may read and write; the group and others may not.
	const anyone = 1<<32 - 1
	acl := binary.LittleEndian.AppendUint32(nil, 2)
	for _, e := range [][3]uint32{{0x1, 6, anyone}, {0x2, 6, 1234}, {0x4, 0, anyone}, {0x10, 6, anyone}, {0x20, 0, anyone}} {
		acl = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(acl, e[0]|e[1]<<16), e[2])
	}
	if err := unix.Setxattr("with", posixACL, acl, 0); err != nil {
		t.Skip("the file system has no ACLs:", err)
	}
	check(t, os.Chmod("without", 0o640))
	check(t, unix.Setxattr(".", "system.posix_acl_default", acl, 0))

	check(t, writeAll(t))
	wantContents(t, "with=new without=new")
	for name, want := range map[string]string{"with": string(acl), "without": ""} {
		got := make([]byte, 256)
		if size, _ := unix.Getxattr(name, posixACL, got); string(got[:max(size, 0)]) != want {
			t.Errorf("%s has the ACL %q, want %q", name, got[:max(size, 0)], want)
		}
	}
}
