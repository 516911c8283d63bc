package broker

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"sync"

	"github.com/streamserde/streamserde/internal/testkit/child"
	"github.com/streamserde/streamserde/internal/testkit/toolcache"
)

//go:embed pom.xml
var pom []byte

// classpath has Maven fetch Kafka's jars, once for the process.
var classpath = sync.OnceValues(func() (string, error) {
	jars, err := toolcache.Classpath(context.Background(), pom)
	if err != nil {
		return "", fmt.Errorf("fetching Kafka needs Maven and Java 17 or later: %w", err)
	}
	return jars, nil
})

// Tool returns a command that runs one of Kafka's own tools, such as
// org.apache.kafka.tools.ConsoleProducer.
func Tool(class string, args ...string) (*exec.Cmd, error) {
	// A tool ends before the optimizing compiler could pay for itself.
	options := []string{"-Xmx256m", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", class}
	return java(append(options, args...)...)
}

func java(args ...string) (*exec.Cmd, error) {
	jars, err := classpath()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("java", append([]string{"-XX:+UseSerialGC", "-classpath", jars}, args...)...)
	cmd.SysProcAttr = child.EndWithParent()
	return cmd, nil
}
