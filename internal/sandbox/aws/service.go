package aws

// service is what sets one API apart from the others.
type service struct {
	name string
	// version is the Version parameter of a Query service, and empty for the rest.
	version    string
	global     bool
	protocol   protocol
	throttled  *apiError
	operations map[string]operation
}

var services = map[string]*service{
	"ec2": ec2Service, "eks": eksService, "elasticache": cacheService, "iam": iamService, "rds": rdsService, "route53": route53Service,
	"s3": s3Service, "sqs": sqsService, "sts": stsService, "tagging": taggingService,
}

// effect decides how an operation is counted, limited and audited. Operations on data (messages
// and objects) are neither limited nor audited, as in an account with a default trail.
type effect int

const (
	readsResource effect = iota
	changesResource
	readsData
	changesData
)

type operation struct {
	effect   effect
	newInput func() any
	handle   func(r *request, input any) (any, error)
}

func newOperation[In any](effect effect, handle func(*request, *In) (any, error)) operation {
	return operation{
		effect:   effect,
		newInput: func() any { return new(In) },
		handle:   func(r *request, input any) (any, error) { return handle(r, input.(*In)) },
	}
}

func reads[In any](handle func(*request, *In) (any, error)) operation {
	return newOperation(readsResource, handle)
}

func changes[In any](handle func(*request, *In) (any, error)) operation {
	return newOperation(changesResource, handle)
}
