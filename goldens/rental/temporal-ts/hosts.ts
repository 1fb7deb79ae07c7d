/**
 * Your hosts. revl wrote this file once, and will not touch it again.
 *
 * Each function may be sync or async. Throw `Rejected`, from "./interfaces", to say
 * "I applied nothing". `step.id` is the same for a forward and its inverse.
 */

import type { Hosts, Step } from "./interfaces.js";

export const hosts: Hosts = {
  depot: {
    /**
     * rental.revl:11
     * Must write through the fence, which drops repeats and latecomers.
     */
    async take(item: string, label: string, step: Step): Promise<void> {
      throw new Error("depot.take is not implemented");
    },

    /**
     * rental.revl:12
     * Must write through the fence, which drops repeats and latecomers.
     * Reverses depot.take. Must be harmless if that never landed.
     */
    async put_back(item: string, label: string, step: Step): Promise<void> {
      throw new Error("depot.put_back is not implemented");
    },

    /** rental.revl:13 */
    async is_ready(van: string, step: Step): Promise<boolean> {
      throw new Error("depot.is_ready is not implemented");
    },
  },

  desk: {
    /**
     * rental.revl:6
     * Must write through the fence, which drops repeats and latecomers.
     */
    async cancel(rental: string, step: Step): Promise<void> {
      throw new Error("desk.cancel is not implemented");
    },

    /** rental.revl:7 */
    async log(text: string, step: Step): Promise<void> {
      throw new Error("desk.log is not implemented");
    },
  },

  cards: {
    /**
     * rental.revl:17
     * May be called again with the same `step.key`, and must then apply nothing more.
     * No request may land over 30s after this gives it up.
     */
    async hold(rental: string, cents: bigint, step: Step): Promise<string> {
      throw new Error("cards.hold is not implemented");
    },

    /**
     * rental.revl:18
     * May be called again with the same `step.key`, and must then apply nothing more.
     * Reverses cards.hold. Must be harmless if that never landed.
     */
    async release(hold: string, step: Step): Promise<void> {
      throw new Error("cards.release is not implemented");
    },

    /** rental.revl:19 */
    async find_hold(rental: string, step: Step): Promise<string | null> {
      throw new Error("cards.find_hold is not implemented");
    },
  },
};
