"""package.json and tsconfig.json."""

import json

SDK_VERSION = "~1.28.0"
"""The minor version that is tested. The runtime uses parts that the SDK may change."""

SDK = {
    "@temporalio/activity": SDK_VERSION,
    "@temporalio/client": SDK_VERSION,
    "@temporalio/common": SDK_VERSION,
    "@temporalio/envconfig": "~1.24.0",
    "@temporalio/worker": SDK_VERSION,
    "@temporalio/workflow": SDK_VERSION,
}

PACKAGE = {
    "private": True,
    "type": "commonjs",
    "engines": {"node": ">=26"},
    "scripts": {"start": "node --require tsx/cjs main.ts", "check": "tsc"},
    "dependencies": {**SDK, "tsx": "^4.20.0"},
    "devDependencies": {"@types/node": "^26.0.0", "typescript": "^7.0.0"},
}

TSCONFIG = {
    "compilerOptions": {
        "strict": True,
        "target": "es2022",
        "lib": ["es2022"],
        "module": "node16",
        "types": ["node"],
        "isolatedModules": True,
        "skipLibCheck": True,
        "noEmit": True,
    },
}


def as_text(settings: object) -> str:
    return json.dumps(settings, indent=2) + "\n"
