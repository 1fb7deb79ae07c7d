/** All the steps that generated code is written in. */

import { Groups } from "./groups.js";
import { Recorded } from "./recorded.js";
import { include, Scope } from "./scope.js";
import { SubSagas } from "./subsagas.js";
import { Waits } from "./waits.js";

export interface Saga extends Groups, Recorded, SubSagas, Waits {}
export class Saga extends Scope {}
include(Saga, Groups, Recorded, SubSagas, Waits);
