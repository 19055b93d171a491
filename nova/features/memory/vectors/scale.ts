import { cosine, dot, normalised, type StoredVector, toStored, type Vector } from "./vector.ts";

/** The vectors of samples.ts. */
export interface SampleVectors {
  questions: Vector[];
  /** The exchange that answers each question. */
  exchanges: Vector[];
  smallTalk: Vector[];
}

/** How near a stored vector is to one question: 0 is as near as unrelated texts get, and 1 as a typical answer is. */
export type Closeness = (stored: StoredVector) => number;

/** The baseline is the mean of this many of a question's nearest samples, since one may share its subject. */
const BASELINE_SAMPLES = 3;

/**
 * Puts one model's similarities on a scale that is the same for every model. Unrelated texts have a cosine near 0 with
 * all-MiniLM and near 0.75 with e5, so no fixed threshold would suit both.
 */
export class Scale {
  /** What all of the model's vectors have in common. */
  readonly centre: Vector;
  /** Whether most sample questions are nearest to their own answers. If not, the vectors are nonsense. */
  readonly isMeaningful: boolean;
  readonly #unrelated: Vector[];
  /** By how much a typical answer's cosine exceeds the baseline. */
  readonly #gap: number;

  constructor({ questions, exchanges, smallTalk }: SampleVectors) {
    const all = [...questions, ...exchanges];
    this.centre = new Float32Array(all[0]?.length ?? 0).map((_, place) => mean(all.map((one) => one[place] ?? 0)));
    this.#unrelated = [...exchanges, ...smallTalk].map((vector) => this.centred(vector));
    const results = questions.map((question, own) => {
      const cosines = this.#cosinesOf(this.centred(question));
      const [ofAnswer = 0] = cosines.splice(own, 1);
      return { isFound: ofAnswer > Math.max(...cosines), gap: ofAnswer - baselineOf(cosines) };
    });
    this.#gap = mean(results.map(({ gap }) => gap));
    this.isMeaningful = this.#gap > 0 && results.filter(({ isFound }) => isFound).length > results.length / 2;
  }

  /** A vector without what it shares with all others, at length 1 again. */
  centred(vector: Vector): Vector {
    const rest = vector.map((value, place) => value - (this.centre[place] ?? 0));
    return normalised(rest) ?? rest;
  }

  stored(vector: Vector): StoredVector {
    return toStored(this.centred(vector));
  }

  /** `question` is centred. */
  closenessTo(question: Vector): Closeness {
    const baseline = baselineOf(this.#cosinesOf(question));
    return (stored) => (cosine(question, stored) - baseline) / this.#gap;
  }

  #cosinesOf(question: Vector): number[] {
    return this.#unrelated.map((sample) => dot(question, sample));
  }
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const baselineOf = (cosines: number[]): number => mean(cosines.toSorted((a, b) => b - a).slice(0, BASELINE_SAMPLES));
