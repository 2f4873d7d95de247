package ccm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	configPoll = time.Second
	// maxWatched is more than any cloud-config that is accepted.
	maxWatched = 2 << 20
)

var errConfigChanged = errors.New("the cloud-config has changed; exiting, to be restarted with it")

// watchConfig calls stop once the file's content differs from what it is now.
// Polling by name sees through the links that the kubelet swaps in a mounted
// ConfigMap, and ignores a swap that changes nothing.
func watchConfig(ctx context.Context, path string, stop context.CancelCauseFunc) {
	original, err := readRegular(path)
	if err != nil {
		// Either there is nothing to watch, or opening the back end is about to say what is wrong.
		return
	}
	readable := true
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		content, err := readRegular(path)
		switch {
		case err == nil && !bytes.Equal(content, original):
			stop(errConfigChanged)
		case err != nil && readable:
			klog.FromContext(ctx).Error(err, "Cannot read the cloud-config any more; going on with what was loaded")
		}
		readable = err == nil
	}, configPoll)
}

// readRegular leaves a pipe alone, since only one reader gets its content.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxWatched))
}
