package workspace

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
)

// Fingerprint changes when any of the files does, or the list of them. Those in the worktree count
// under the names that they have in the main checkout, so that equal checkouts have one fingerprint.
//
// Of a file that is in excerpts, only that text counts.
func Fingerprint(files []string, in Worktree, excerpts map[string]string) string {
	all := sha256.New()
	for _, path := range files {
		one := sha256.New()
		// Whatever cannot be read cannot take effect either. A pipe or device would never end.
		if excerpt, is := excerpts[path]; is {
			one.Write([]byte(excerpt))
		} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			if file, err := os.Open(path); err == nil {
				_, _ = io.Copy(one, file)
				file.Close()
			}
		}
		fmt.Fprintf(all, "%x %q\n", one.Sum(nil), in.InMain(path))
	}
	return fmt.Sprintf("%x", all.Sum(nil))
}
