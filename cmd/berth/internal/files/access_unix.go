//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepAccess gives f the owner, group, mode and ACL of the original. Only root
// can give a file away, and others can only choose among their own groups, so
// it fails where someone would gain by the difference.
func keepAccess(f *os.File, original string, like fs.FileInfo) error {
	mode, old := like.Mode(), like.Sys().(*syscall.Stat_t)
	_, _ = f.Chown(int(old.Uid), -1), f.Chown(-1, int(old.Gid)) // the outcome counts, which some file systems fix themselves
	var now unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &now); err != nil {
		return err
	}
	keptOwner, keptGroup := now.Uid == old.Uid, now.Gid == old.Gid
	hasACL, err := copyAttributes(f, original)
	switch {
	case err != nil:
		return err
	case !keptOwner && unix.Access(original, unix.W_OK) != nil:
		return errors.New("it is another user's, and you may not write it")
	case !keptGroup && (hasACL || mode>>3&0o7 != mode&0o7):
		return errors.New("you are not in its group, and a file of your own group would give others access")
	case !keptOwner || !keptGroup:
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	return f.Chmod(mode)
}

// lock waits until no other run writes with its journal in folder. The lock
// ends with the process, so a journal that is still there is a dead run's.
func lock(folder string) (unlock func()) {
	f, err := os.Open(folder)
	if err != nil {
		return func() {}
	}
	for errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX), unix.EINTR) { // not every file system has locks
	}
	return func() { _ = f.Close() }
}
