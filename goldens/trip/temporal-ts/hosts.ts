/**
 * Your hosts. revl wrote this file once, and will not touch it again.
 *
 * Each function may be sync or async. Throw `Rejected`, from "./interfaces", to say
 * "I applied nothing". `step.id` is the same for a forward and its inverse.
 */

import type { Hosts, Step } from "./interfaces.js";

export const hosts: Hosts = {
  flights: {
    /** trip.revl:4 */
    async reserve(trip: string, route: string, step: Step): Promise<string> {
      throw new Error("flights.reserve is not implemented");
    },

    /**
     * trip.revl:5
     * Reverses flights.reserve. Must be harmless if that never landed.
     */
    async cancel(trip: string, step: Step): Promise<void> {
      throw new Error("flights.cancel is not implemented");
    },
  },

  payments: {
    /** trip.revl:8 */
    async charge(trip: string, cents: bigint, step: Step): Promise<string> {
      throw new Error("payments.charge is not implemented");
    },

    /**
     * trip.revl:9
     * Reverses payments.charge. Must be harmless if that never landed.
     */
    async refund(trip: string, cents: bigint, step: Step): Promise<void> {
      throw new Error("payments.refund is not implemented");
    },
  },

  notify: {
    /** trip.revl:11 */
    async send(trip: string, step: Step): Promise<void> {
      throw new Error("notify.send is not implemented");
    },
  },
};
