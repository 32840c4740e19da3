package model

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
)

// MaxImageSize is what every provider accepts.
const MaxImageSize = 5 << 20

// ImageOf checks a picture by its content, because a provider refuses a whole chat, for
// good, over one that is not what it claims to be.
func ImageOf(name string, data []byte) (Image, error) {
	mediaType := http.DetectContentType(data)
	switch {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return Image{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", name)
	case len(data) > MaxImageSize:
		return Image{}, fmt.Errorf("%s is larger than 5 MiB; use a smaller copy", name)
	}
	return Image{MediaType: mediaType, Data: data}, nil
}

// ReadImage reads a picture for a message.
func ReadImage(path string) (Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return Image{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxImageSize+1))
	if err != nil {
		return Image{}, err
	}
	return ImageOf(path, data)
}
