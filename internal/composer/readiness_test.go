package composer_test

import "testing"

func TestReadinessChecks(t *testing.T) {
	const observed = `status: {state: up, count: 3, empty: "", up: true, conditions: [{type: Synced, status: "True"}]}`
	for _, c := range []struct {
		mode    mode
		checks  string
		ready   bool
		warning string
	}{
		{pipeline, "", false, ""},
		{pipeline, "{type: None}", true, ""},
		{pipeline, "{type: None}, {type: NonEmpty, fieldPath: status.absent}", false, ""},
		{pipeline, "{type: NonEmpty, fieldPath: status.empty}", true, ""},
		{pipeline, "{type: MatchString, fieldPath: status.state, matchString: up}", true, ""},
		{pipeline, "{type: MatchString, fieldPath: status.state, matchString: down}", false, ""},
		{pipeline, "{type: MatchString, fieldPath: status.count, matchString: '3'}", false, "readinessChecks[0]: the field is a number, not a string"},
		{pipeline, "{type: MatchTrue, fieldPath: status.up}", true, ""},
		{pipeline, "{type: MatchFalse, fieldPath: status.up}", false, ""},
		{pipeline, "{type: MatchFalse, fieldPath: status.absent}", false, ""},
		{pipeline, "{type: MatchInteger, fieldPath: status.count, matchInteger: 3}", false, "never passes"},
		{legacy, "{type: MatchInteger, fieldPath: status.count, matchInteger: 3}", true, ""},
		{legacy, "{type: MatchCondition, matchCondition: {type: Synced}}", true, ""},
		{pipeline, "{type: MatchCondition, matchCondition: {type: Absent, status: Unknown}}", true, ""},
	} {
		spec := c.mode(oneResource("readinessChecks: [" + c.checks + "]"))
		out := render(t, spec, given(t, "", observed))
		if out.Ready != c.ready || out.Resources[0].Ready != c.ready || (len(out.Results) == 0) != (c.warning == "") {
			t.Errorf("%s: ready is %v, with %v", c.checks, out.Ready, out.Results)
		}
		wantText(t, out.Results, c.warning)
		if render(t, spec, given(t, "")).Ready {
			t.Errorf("%s: a resource that does not exist is ready", c.checks)
		}
	}
}

func TestAutoReady(t *testing.T) {
	const (
		core, apps, batch = "apiVersion: v1, kind: ", "apiVersion: apps/v1, kind: ", "apiVersion: batch/v1, kind: "
		available         = `conditions: [{type: Available, status: "True"}]`
		address           = "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}"
	)
	spec := "pipeline: [" + step("first", oneResource("readinessChecks: [{type: NonEmpty, fieldPath: absent}]")) + ", {step: ready, functionRef: {name: function-auto-ready}}]"
	for want, cases := range map[bool][]string{
		true: {
			isReady,
			core + "Secret",
			core + "Service",
			core + "Service, spec: {type: LoadBalancer}, " + address,
			core + "PersistentVolumeClaim, status: {phase: Bound}",
			core + "Pod, status: {phase: Succeeded}",
			apps + "Deployment, status: {updatedReplicas: 1, availableReplicas: 1, " + available + "}",
			apps + "StatefulSet, status: {readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: a}",
			apps + "DaemonSet, status: {desiredNumberScheduled: 2, numberReady: 2, numberAvailable: 2, updatedNumberScheduled: 2}",
			apps + "ReplicaSet, status: {availableReplicas: 1}",
			batch + `Job, status: {active: 0, conditions: [{type: Complete, status: "True"}]}`,
			batch + "CronJob, status: {lastScheduleTime: '2025-01-01T00:00:00Z', lastSuccessfulTime: '2025-01-01T00:01:00Z'}",
			"apiVersion: networking.k8s.io/v1, kind: Ingress, " + address,
			`apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, status: {conditions: [{type: ScalingActive, status: "True"}]}`,
		},
		false: {
			"apiVersion: example.org/v1, kind: Secret",
			core + "Service, spec: {type: LoadBalancer}",
			core + "Service, spec: wrong",
			apps + "Deployment, spec: {replicas: 2}, status: {updatedReplicas: 2, availableReplicas: 1, " + available + "}",
			apps + "StatefulSet, status: {readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: b}",
			apps + "DaemonSet",
			apps + "ReplicaSet, metadata: {generation: 2}, status: {observedGeneration: 1, availableReplicas: 1}",
			batch + "Job",
			batch + "CronJob, status: {lastScheduleTime: '2025-01-01T00:00:00Z'}",
		},
	} {
		for _, observed := range cases {
			if render(t, spec, given(t, "", observed)).Ready != want {
				t.Errorf("%s: ready is not %v", observed, want)
			}
		}
	}
}
