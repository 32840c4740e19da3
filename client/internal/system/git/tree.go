package git

// Differences lists, in no order, the paths at which two trees differ.
func Differences[Entry comparable](a, b map[string]Entry) []string {
	var paths []string
	for path, e := range a {
		if b[path] != e {
			paths = append(paths, path)
		}
	}
	for path := range b {
		if _, known := a[path]; !known {
			paths = append(paths, path)
		}
	}
	return paths
}
