package workspace

// Tracked lists the paths in the index of the repository whose top folder is top, with slashes.
// It starts no process, and lists nothing where there is no index that can be read.
func Tracked(top string) []string { return readIndex(GitFolder(top)) }
