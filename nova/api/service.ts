/** Names something that one feature offers and others use. Each service's type is declared in `services/`. */
export interface ServiceKey<Service> {
  name: string;
  /** Never set: it only carries the type. */
  type?: Service;
}

export function defineService<Service>(name: string): ServiceKey<Service> {
  return { name };
}

export interface Services {
  /** Call it while the feature opens. */
  provide<Service>(key: ServiceKey<Service>, service: Service): void;
  /** Undefined while the feature that offers it is off. Ask from `start` on, when every feature has opened. */
  get<Service>(key: ServiceKey<Service>): Service | undefined;
}
