package podman

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// changeTime returns when a file's content, name or attributes last changed. It does not follow a link.
func changeTime(path string) (int64, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const sharing = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	file, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, sharing, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = windows.CloseHandle(file) }()
	// This is FILE_BASIC_INFO.
	var info struct {
		_, _, _, changed int64
		_, _             uint32
	}
	size := uint32(unsafe.Sizeof(info))
	err = windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&info)), size)
	return info.changed, err
}
