package config

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/pflag"
)

const folderName = "camel-coord"

// filePath returns the config file's path, and whether the user chose it. The
// path is empty for a process that has no home folder.
func filePath(flags *pflag.FlagSet) (path string, named bool) {
	if path, _ := flagValue(flags, "config"); path != "" {
		return absolute(path), true
	}
	if path := env("CAMEL_CONFIG"); path != "" {
		return absolute(path), true
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", false
	}
	return filepath.Join(dir, folderName, "config.yaml"), false
}

// stateDir is empty for a process that has no home folder.
func stateDir() string {
	if dir := env("CAMEL_STATE_DIR"); dir != "" {
		return absolute(dir)
	}
	dir, err := userStateDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, folderName)
}

func userStateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir() // Library/Application Support
	}
	if dir := env("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
