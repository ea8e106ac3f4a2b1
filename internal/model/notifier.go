package model

import (
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

const leastGroupWait, mostGroupWait = 100 * time.Millisecond, time.Hour

var notifier = builtin{
	kind:   schemas.Kind{Group: "kedge.io", Kind: "Notifier", Plural: "notifiers", Versions: []string{"v1alpha1"}},
	schema: notifierSchema, check: checkNotifier,
	columns: []schemas.Column{
		conditionColumn(object.Ready),
		textColumn("TOPICS", ".spec.topics"),
		textColumn("DELIVERED", ".status.lastDelivered"),
		textColumn("MESSAGE", conditionPath(object.Ready)+".message"),
	},
}

func notifierSchema(string) shape.Schema {
	secret := shape.Object(shape.Fields{"namespace": shape.Name, "name": shape.Name, "key": shape.Name}, "namespace", "name", "key")
	inline := shape.Refused("would be shown to whoever reads this object; put it in a Secret, and name that in urlSecretRef")
	topics := shape.List(shape.Enum("drift", "fights", "brakes", "failures"))
	topics.MinItems = new(int64(1))
	return withSpec(shape.Object(shape.Fields{
		"webhook":      shape.Object(shape.Fields{"url": inline, "urlSecretRef": secret, "signingKeySecretRef": secret}, "urlSecretRef", "signingKeySecretRef"),
		"slack":        shape.Object(shape.Fields{"url": inline, "urlSecretRef": secret}, "urlSecretRef"),
		"topics":       topics,
		"namespaces":   shape.List(shape.Name),
		"groupWait":    shape.String,
		"maxGroupWait": shape.String,
	}, "topics"))
}

func checkNotifier(o *object.Object, found *findings) {
	if (object.Value(o, "spec", "webhook") == nil) == (object.Value(o, "spec", "slack") == nil) {
		found.fail(specPath, "needs exactly one of webhook and slack")
	}
	for _, name := range []string{"groupWait", "maxGroupWait"} {
		text, given := object.Value(o, "spec", name).(string)
		switch duration, err := time.ParseDuration(text); {
		case !given:
		case err != nil:
			found.fail(specPath.Child(name), "%.80q is not a duration; write it as 30s or 5m", text)
		case duration < leastGroupWait || duration > mostGroupWait:
			found.fail(specPath.Child(name), "must be from 100ms to 1h")
		}
	}
}
