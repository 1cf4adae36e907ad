{{ list . "files/crds/spoke/*" | include "lifeboat.crds" }}
