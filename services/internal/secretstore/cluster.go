package secretstore

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/cloud"
)

// statusCodecs read only a cluster's refusals.
var statusCodecs = func() serializer.CodecFactory {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	return serializer.NewCodecFactory(scheme)
}()

// cluster is the Secrets of one Kubernetes cluster. Each change names the version that was read, so
// none lands on a Secret that has since become someone else's.
type cluster struct {
	client *rest.RESTClient
	// source is a digest of its kubeconfig.
	source string
	hidden cloud.Redactor
}

func (cluster) Address(secret executors.RemoteSecret) string { return secret.Scope + "/" + secret.Name }

func (cluster) send(ctx context.Context, request *rest.Request, secret executors.RemoteSecret, body any) ([]byte, error) {
	if err := lease.Check(ctx); err != nil {
		return nil, &executors.Error{Class: executors.Busy, Message: err.Error()}
	}
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(encoded)
	}
	result := request.Namespace(secret.Scope).Resource("secrets").MaxRetries(0).Do(ctx)
	refusal, answered := errors.AsType[*apierrors.StatusError](result.Error())
	if !answered {
		return result.Raw()
	}
	failure := &executors.Error{Class: executors.Refused, Code: string(refusal.ErrStatus.Reason), Message: refusal.Error(), Cause: refusal}
	if apierrors.IsConflict(refusal) || apierrors.IsTooManyRequests(refusal) {
		failure.Class = executors.Busy
	}
	return nil, failure
}

// unlessAbsent drops a not-found that is the API server's own, and no proxy's.
func unlessAbsent(err error) error {
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return nil
	}
	return err
}

func (c cluster) Read(ctx context.Context, secret executors.RemoteSecret) (*executors.FoundSecret, error) {
	reply, err := c.send(ctx, c.client.Get().Name(secret.Name), secret, nil)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	have := &object.Object{}
	if have.UnmarshalJSON(reply) != nil {
		return nil, refused("the cluster's reply is not a Secret")
	}
	data, err := jsonvalue.As[map[string][]byte](object.Map(have, "data"))
	if err != nil {
		return nil, refused("the cluster's reply is not a Secret")
	}
	return &executors.FoundSecret{
		Owner: object.Annotation(have, executors.SecretOwnerTag), Data: data, Detail: have,
		Labelled: reflect.DeepEqual(have, labelled(have, secret)), Deleted: object.Deleting(have),
	}, nil
}

// laidOver returns a Secret as it is to be written.
func laidOver(have *object.Object, secret executors.RemoteSecret) *object.Object {
	next, data := labelled(have, secret), map[string]any{}
	for key, value := range secret.Data {
		data[key] = base64.StdEncoding.EncodeToString(value)
	}
	next.Object["data"] = data
	return next
}

// labelled returns a Secret with the wanted type, labels and annotations. Others' labels and annotations stay.
func labelled(have *object.Object, secret executors.RemoteSecret) *object.Object {
	next := have.DeepCopy()
	next.Object["type"] = cmp.Or(secret.Type, object.String(have, "type"), "connection.crossplane.io/v1alpha1")
	for key, value := range secret.Labels {
		object.Set(next, value, "metadata", "labels", key)
	}
	annotations := map[string]string{}
	maps.Copy(annotations, have.GetAnnotations())
	maps.Copy(annotations, secret.Annotations)
	annotations[executors.SecretOwnerTag] = secret.Owner
	next.SetAnnotations(annotations)
	return next
}

func (c cluster) Write(ctx context.Context, secret executors.RemoteSecret, found *executors.FoundSecret) (err error) {
	switch {
	case found == nil:
		blank := &object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": secret.Scope, "name": secret.Name}}}
		_, err = c.send(ctx, c.client.Post(), secret, laidOver(blank, secret))
	case found.Deleted:
		err = &executors.Error{Class: executors.Busy, Message: "the Secret is being deleted in the cluster, and is made again once it has gone"}
	case secret.Type != "" && secret.Type != object.String(found.Detail.(*object.Object), "type"):
		err = refused("the Secret in the cluster is not of the type %.100q, and a type cannot change; delete it there, and it is made again", secret.Type)
	default:
		_, err = c.send(ctx, c.client.Put().Name(secret.Name), secret, laidOver(found.Detail.(*object.Object), secret))
	}
	return err
}

func (c cluster) Delete(ctx context.Context, secret executors.RemoteSecret, found executors.FoundSecret) error {
	have := found.Detail.(*object.Object)
	_, err := c.send(ctx, c.client.Delete().Name(secret.Name), secret, metav1.DeleteOptions{
		TypeMeta:      metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions: &metav1.Preconditions{UID: new(have.GetUID()), ResourceVersion: new(have.GetResourceVersion())},
	})
	return unlessAbsent(err)
}
