package compat

import (
	"errors"
	"io"
	"path"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// tryDeployment runs an example's own arguments on its config, with a broker and a port that are the test's.
func tryDeployment(s *site, args, configPath, config string) {
	s.t.Helper()
	s.write("config.yaml", config)
	if _, report := s.run(0, "check -c config.yaml"); !strings.Contains(report, " 0 warnings") {
		s.t.Errorf("check has warnings:\n%s", report)
	}
	s.write("config.yaml", regexp.MustCompile(`listen: "[^"]*"`).ReplaceAllString(config, `listen: "127.0.0.1:0"`))
	s.run(0, strings.Replace(args, configPath, "config.yaml", 1)+" --embedded 127.0.0.1:0 --until-end")
}

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	s, args := newSite(t), ""
	var restart []string
	specifiers := strings.NewReplacer("%H", "host-1", "%d", s.dir)
	for line := range strings.Lines(readFile(t, repository+"/deploy/streamserde.service")) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "ExecStart":
			_, args, _ = strings.Cut(value, " ")
		case "Environment":
			s.env = append(s.env, specifiers.Replace(value))
		case "Restart", "RestartPreventExitStatus":
			restart = append(restart, value)
		}
	}
	if got := strings.Join(restart, " but "); got != "always but 2" {
		t.Errorf("it restarts %s; SIGHUP ends a run with 0 and a crash with SIGABRT, and only 2 must leave it stopped", got)
	}
	tryDeployment(s, args, "/etc/streamserde/streamserde.yaml", readFile(t, repository+"/deploy/streamserde.yaml"))
}

func TestKubernetesManifest(t *testing.T) {
	t.Parallel()
	type container struct {
		Args   []string
		Env    []struct{ Name string }
		Mounts []struct {
			Name string
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
	}
	// The ConfigMap fills in the one field, and the StatefulSet the other.
	var all struct {
		Data map[string]string
		Spec struct {
			Template struct {
				Spec struct{ Containers []container }
			}
		}
	}
	documents := yaml.NewDecoder(strings.NewReader(readFile(t, repository+"/deploy/kubernetes.yaml")))
	for err := documents.Decode(&all); !errors.Is(err, io.EOF); err = documents.Decode(&all) {
		must(t, err)
	}

	const name = "streamserde.yaml"
	s, pod, configPath := newSite(t), all.Spec.Template.Spec.Containers[0], "no config is mounted"
	for _, variable := range pod.Env {
		s.env = append(s.env, variable.Name+"=streamserde-0")
	}
	for _, mount := range pod.Mounts {
		if mount.Name == "config" {
			configPath = path.Join(mount.Path, name)
		}
	}
	tryDeployment(s, strings.Join(pod.Args, " "), configPath, all.Data[name])
}
