package security

import (
	"fmt"
	"os"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/charset"
)

// A Secret says where a password is kept. It never holds the password, so no way
// of printing a config can show one.
type Secret struct {
	Key       string // the config key, for errors
	Env, File string // only one is set
}

// Read returns the present value, without a file's byte-order mark and last line end.
// Its errors do not repeat the path: a password put there by mistake is just what
// would not be found.
func (s Secret) Read() (string, error) {
	if s.File == "" {
		if value := os.Getenv(s.Env); value != "" {
			return value, nil
		}
		return "", &Error{Credentials, fmt.Sprintf("the variable %s is empty or not set", s.Env), "set it, or correct " + s.Key}
	}
	content, err := os.ReadFile(s.File)
	if err != nil {
		return "", &Error{Credentials, fmt.Sprintf("the file that %s_file names cannot be read: %v", s.Key, withoutPath(err)), pathFix}
	}
	value := strings.TrimSuffix(strings.TrimSuffix(charset.FileText(content), "\n"), "\r")
	if value == "" {
		return "", &Error{Credentials, fmt.Sprintf("the file that %s_file names is empty", s.Key), "put the secret in it"}
	}
	return value, nil
}
