//go:build conformance

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	kedgeChart, kedgeImage = "../../deploy/chart", "kedge:test"
	neededValues           = "--set=installationId=production,image=" + kedgeImage
	everyValue             = "--values=testdata/chart-values.yaml"
	ownNATS                = "--set=nats.enabled=false,nats.credentialsFile=true,backup.to=s3://backups/kedge"
)

// rendered holds the chart's objects by name.
type rendered struct {
	deployments map[string]*appsv1.Deployment
	accounts    map[string]*corev1.ServiceAccount
	configs     map[string]map[string]string
	nats        *appsv1.StatefulSet
	kinds       map[string]int
}

func helmTemplate(args ...string) (string, error) {
	output, err := exec.Command("helm", append([]string{"template", "kedge", kedgeChart, neededValues}, args...)...).CombinedOutput()
	return string(output), err
}

func renderChart(t *testing.T, args ...string) rendered {
	text, err := helmTemplate(args...)
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	r := rendered{deployments: map[string]*appsv1.Deployment{}, accounts: map[string]*corev1.ServiceAccount{}, configs: map[string]map[string]string{}, kinds: map[string]int{}}
	for document := range strings.SplitSeq(text, "\n---\n") {
		decoded, kind, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(document), nil, nil)
		must(0, err)
		r.kinds[kind.Kind]++
		switch o := decoded.(type) {
		case *appsv1.Deployment:
			r.deployments[o.Name] = o
		case *appsv1.StatefulSet:
			r.nats = o
		case *corev1.ServiceAccount:
			r.accounts[o.Name] = o
		case *corev1.ConfigMap:
			r.configs[o.Name] = o.Data
		}
	}
	return r
}

// containerOf does the kubelet's work on a container's variables, mounts and probes.
func (r rendered) containerOf(podName string, pod corev1.PodSpec, spec corev1.Container) container {
	secrets := map[string]map[string]string{"kedge": {"key": deployedKey, "nats-password": deployedPassword}}
	c := container{host: podName, files: map[string]string{}}
	var variables []string
	for _, variable := range spec.Env {
		value := strings.NewReplacer(variables...).Replace(variable.Value)
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			value = secrets[from.SecretKeyRef.Name][from.SecretKeyRef.Key]
		} else if from != nil && from.FieldRef.FieldPath == "metadata.name" {
			value = podName
		}
		variables, c.env = append(variables, "$("+variable.Name+")", value), append(c.env, variable.Name+"="+value)
	}
	if c.command = slices.Clone(spec.Command); c.command == nil {
		c.command = []string{strings.TrimSuffix(spec.Image, ":test")}
	}
	c.command = append(c.command, spec.Args...)
	for i, word := range c.command {
		c.command[i] = strings.NewReplacer(variables...).Replace(word)
	}
	for _, mount := range spec.VolumeMounts {
		c.mounts = append(c.mounts, mount.MountPath)
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name && volume.ConfigMap != nil {
				for name, content := range r.configs[volume.ConfigMap.Name] {
					c.files[path.Join(mount.MountPath, name)] = content
				}
			} else if volume.Name == mount.Name && volume.Secret != nil {
				for _, item := range volume.Secret.Items {
					c.files[path.Join(mount.MountPath, item.Path)] = secrets[volume.Secret.SecretName][item.Key]
				}
			}
		}
	}
	for _, probe := range []*corev1.Probe{spec.StartupProbe, spec.LivenessProbe, spec.ReadinessProbe} {
		if probe != nil {
			get := probe.HTTPGet
			port := spec.Ports[slices.IndexFunc(spec.Ports, func(port corev1.ContainerPort) bool { return port.Name == get.Port.StrVal })]
			c.probes = append(c.probes, fmt.Sprintf("%s://127.0.0.1:%d%s", strings.ToLower(cmp.Or(string(get.Scheme), "http")), port.ContainerPort, get.Path))
		}
	}
	return c
}

func TestChartOnARealAPIServer(t *testing.T) {
	t.Parallel()
	cluster := startAPIServer(t)
	cluster.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	for _, values := range []string{neededValues, everyValue, ownNATS} {
		cluster.helm("lint", "--strict", kedgeChart, neededValues, values)
		must(cluster.try(must(helmTemplate(values)), "kubectl", "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"))
	}
	expectText(t, cluster.helm("install", "kedge", kedgeChart, neededValues, everyValue), "kedge.io/address: 127.0.0.1:9443")
	cluster.helm("upgrade", "kedge", kedgeChart, neededValues, everyValue, "--set=intake.replicas=5")
	expect(t, "intake's replicas", cluster.field("default/deployment/kedge-intake", ".spec.replicas"), 5)
	expect(t, "the executor's backlog", cluster.field("default/hpa/kedge-executor-aws", ".spec.metrics[0].pods.target.averageValue"), 500)
}

func TestChartValues(t *testing.T) {
	t.Parallel()
	r := renderChart(t, everyValue)
	expect(t, "objects", r.kinds, map[string]int{
		"Deployment": 12, "HorizontalPodAutoscaler": 11, "PodDisruptionBudget": 13, "ServiceAccount": 7, "Service": 2, "StatefulSet": 1, "ConfigMap": 1, "NetworkPolicy": 1,
	})
	for name, deployment := range r.deployments {
		pod := deployment.Spec.Template
		args := strings.Join(pod.Spec.Containers[0].Args, " ")
		expectText(t, args, "--budget-share=0.3", "--brake-threshold=1000000", "--rate-limit=ec2=5 --rate-limit=sqs=7", fmt.Sprint("--observe-only=", name != "kedge-executor-aws"))
		expect(t, "whether "+name+" backs up", strings.Contains(args, "--backup-to=/backups --backup-interval=30m --backup-keep=48"), name == "kedge-intake")
		expect(t, "whether "+name+" has fixed replicas", deployment.Spec.Replicas != nil, name == "kedge-intake")
		identity := r.accounts[pod.Spec.ServiceAccountName].Annotations
		expect(t, "whether "+name+" has AWS's identity", identity["eks.amazonaws.com/role-arn"] != "", strings.HasSuffix(name, "-aws"))
		expect(t, "whether "+name+" has Azure's", pod.Labels["azure.workload.identity/use"] != "", strings.HasSuffix(name, "-azure"))
		expect(t, "whether "+name+" has the cluster's", *pod.Spec.AutomountServiceAccountToken, strings.HasSuffix(name, "-kubernetes"))
	}
	stopped := renderChart(t, everyValue, "--set=stopped=true")
	expect(t, "autoscalers while stopped", stopped.kinds["HorizontalPodAutoscaler"], 0)
	for name := range r.deployments {
		expect(t, name+"'s replicas while stopped", *stopped.deployments[name].Spec.Replicas, 0)
	}
	for values, want := range map[string]string{
		"composer.autoscaling.enabled=true,composer.autoscaling.minReplicas=9": "above maxReplicas",
		"functions.a_b.image=a,functions.a_b.port=9443":                        "a_b",
		"defaults.flags.--budget-share=0.3":                                    "--budget-share",
		"image=":                                                               "set image",
		"installationId=":                                                      "set installationId",
		"clouds.aws.enabled=false":                                             "at least one of clouds",
		"clouds.awz.enabled=true":                                              "awz",
		"clouds.aws.executor.replica=3":                                        "replica",
		"composer.replicas=65":                                                 "maximum",
		"backup.to=/backups":                                                   "needs backup.claim",
		"functions.a.image=a":                                                  "port",
		"functions.a.image=a,functions.a.port=7443":                            "is taken",
		"clouds.aws.watcher.serviceAccountAnnotations.a=b":                     "serviceAccountAnnotations",
	} {
		refusal, err := helmTemplate("--set=" + values)
		if err == nil || !strings.Contains(refusal, want) {
			t.Errorf("%s was not refused with %q: %.300s", values, want, refusal)
		}
	}
}

func TestChartCommands(t *testing.T) {
	t.Parallel()
	r := renderChart(t, "--set=functions.function-greet.image=function-greet:test,functions.function-greet.port=9443",
		"--set=backup.to=/backups,backup.claim=backups,backup.interval=30m,backup.keep=2")
	var containers []container
	for i := range *r.nats.Spec.Replicas {
		pod := r.nats.Spec.Template.Spec
		wantTestedNATS(t, pod.Containers[0].Image)
		node := r.containerOf(fmt.Sprint(r.nats.Name, "-", i), pod, pod.Containers[0])
		node.host += "." + r.nats.Spec.ServiceName
		containers = append(containers, node)
	}
	expect(t, "Deployments", slices.Sorted(maps.Keys(r.deployments)), []string{"kedge-composer", "kedge-executor-aws", "kedge-intake", "kedge-watcher-aws"})
	for name, deployment := range r.deployments {
		containers = append(containers, r.containerOf(name, deployment.Spec.Template.Spec, deployment.Spec.Template.Spec.Containers[0]))
	}
	// Pods here share one loopback, so one sidecar serves both.
	composer := r.deployments["kedge-composer"].Spec.Template.Spec
	expect(t, "intake's sidecar", r.deployments["kedge-intake"].Spec.Template.Spec.InitContainers[0].String(), composer.InitContainers[0].String())
	m := newMachine(t, "nats-server", "function-greet")
	m.start(append(containers, r.containerOf("sidecar", composer, composer.InitContainers[0])))

	u := m.administrator("kedge-intake")
	u.apply(strings.Replace(greetingExample("platform"), "metadata:", "metadata:\n  annotations: {kedge.io/address: '"+m.addresses["sidecar:9443"]+"'}", 1), greetingExample("greeting"))
	m.seeAClaimThrough(u)
	m.awaitBackup("kedge-intake", "/backups")
	u.settled("greeting/default/first")
	expect(t, "the sidecar's greeting", u.secret("default/greeting", "text"), "hello, world")
}
