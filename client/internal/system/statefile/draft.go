package statefile

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// DraftSuffix makes the name of the one draft that a file has while its lock is held. With a fixed
// name, what a killed write left is replaced by the next, and cannot outlive a secret that is deleted.
const DraftSuffix = ".agent-code-draft"

// CreateDraft opens the draft of the file at path, private and empty. The caller must hold that file's lock.
func CreateDraft(path string) (*os.File, error) {
	// Making it anew follows no link. If it cannot be removed, the next call says so.
	_ = os.Remove(path + DraftSuffix)
	return os.OpenFile(path+DraftSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// replace makes data the content of the file at path, whose lock the caller holds.
func replace(path string, data []byte) error {
	draft, err := CreateDraft(path)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	err = cmp.Or(err, draft.Sync(), draft.Close())
	if err == nil {
		err = atomic.ReplaceFile(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // The first error is the one to report.
	}
	return err
}

// RemoveDrafts removes the copies that killed writes left of the JSON files in dir.
func RemoveDrafts(dir string) {
	entries, _ := os.ReadDir(dir) // Whoever needs the folder reports that it cannot be read.
	for _, entry := range entries {
		stem, suffix, found := strings.Cut(entry.Name(), ".json")
		if found && (suffix == DraftSuffix || isRandomNumber(suffix)) {
			RemoveUnlessLocked(filepath.Join(dir, entry.Name()), filepath.Join(dir, stem+".json.lock"))
		}
	}
}

// RemoveUnlessLocked removes a draft, unless someone holds its lock and so may be writing it.
func RemoveUnlessLocked(draft, lockPath string) {
	lock := flock.New(lockPath)
	defer lock.Close()
	if locked, _ := lock.TryLock(); locked {
		_ = os.Remove(draft) // The next start tries again.
	}
}

// isRandomNumber reports whether digits are like those that os.CreateTemp puts in a name, and
// unlike the count or the date with which a person names a backup.
func isRandomNumber(digits string) bool {
	const shortest = 7
	if _, err := strconv.ParseUint(digits, 10, 32); err != nil || len(digits) < shortest {
		return false
	}
	_, err := time.Parse("20060102", digits)
	return err != nil
}
