/**
 * Your hosts. revl wrote this file once, and will not touch it again.
 *
 * Each function may be sync or async. Throw `Rejected`, from "./interfaces", to say
 * "I applied nothing". `step.id` is the same for a forward and its inverse.
 */

import type { Hosts, Step } from "./interfaces.js";
import type * as records from "./records.js";

export const hosts: Hosts = {
  locks: {
    /** tour.revl:7 */
    async take(name: string, step: Step): Promise<void> {
      throw new Error("locks.take is not implemented");
    },

    /**
     * tour.revl:8
     * Reverses locks.take. Must be harmless if that never landed.
     */
    async give(name: string, step: Step): Promise<void> {
      throw new Error("locks.give is not implemented");
    },
  },

  post: {
    /** tour.revl:11 */
    async price(grams: bigint, step: Step): Promise<bigint> {
      throw new Error("post.price is not implemented");
    },

    /** tour.revl:12 */
    async label(parcel: records.Parcel, step: Step): Promise<string> {
      throw new Error("post.label is not implemented");
    },

    /**
     * tour.revl:13
     * Reverses post.label. Must be harmless if that never landed.
     */
    async void(label: string, refund: bigint, step: Step): Promise<void> {
      throw new Error("post.void is not implemented");
    },

    /** tour.revl:14 */
    async book(id: string, step: Step): Promise<string> {
      throw new Error("post.book is not implemented");
    },

    /**
     * tour.revl:15
     * Reverses post.book. Must be harmless if that never landed.
     */
    async unbook(booking: string, step: Step): Promise<void> {
      throw new Error("post.unbook is not implemented");
    },

    /** tour.revl:16 */
    async wire(cents: bigint, step: Step): Promise<void> {
      throw new Error("post.wire is not implemented");
    },
  },

  courier: {
    /** tour.revl:14 */
    async book(id: string, step: Step): Promise<string> {
      throw new Error("courier.book is not implemented");
    },

    /**
     * tour.revl:15
     * Reverses courier.book. Must be harmless if that never landed.
     */
    async unbook(booking: string, step: Step): Promise<void> {
      throw new Error("courier.unbook is not implemented");
    },
  },
};
